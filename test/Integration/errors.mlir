// Each run-time error has its op's location and the offending numbers.

// RUN: %fails %run %s --entry=concat --input='dense<1> : tensor<2x3xi32>' --input='dense<> : tensor<0x4xi32>' \
// RUN:   | FileCheck %s --check-prefix=CONCAT
func.func @concat(%a: tensor<?x?xi32>, %b: tensor<0x?xi32>) -> tensor<?x?xi32> {
  // CONCAT: errors.mlir:[[@LINE+1]]:8: error: concat: input 1 has {{.*}}4{{.*}}3{{.*}}(C3)
  %r = tx.concat axis(0) %a, %b : (tensor<?x?xi32>, tensor<0x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// RUN: %fails %run %s --entry=declared --input='dense<1> : tensor<2xi32>' | FileCheck %s --check-prefix=DECLARED
func.func @declared(%a: tensor<?xi32>) -> tensor<6xi32> {
  // DECLARED: errors.mlir:[[@LINE+1]]:8: error: concat: result 0 {{.*}}4{{.*}}but its type says {{.*}}6
  %r = tx.concat axis(0) %a, %a : (tensor<?xi32>, tensor<?xi32>) -> tensor<6xi32>
  return %r : tensor<6xi32>
}

// RUN: %fails %run %s --entry=split --input=3 | FileCheck %s --check-prefix=SUM
// RUN: %fails %run %s --entry=split --input=-1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: %fails %run %s --entry=split --input=9223372036854775807 | FileCheck %s --check-prefix=OVERFLOW
func.func @split(%n: index) -> tensor<?xi32> {
  %x = arith.constant dense<1> : tensor<4xi32>
  // SUM: error: split: sizes add up to 8, but the axis has extent 4 (C4)
  // NEGATIVE: error: split: size -1 is negative (C3)
  // OVERFLOW: error: split: sizes add up to {{.*}} (C4)
  %r:3 = tx.split axis(0) %x sizes [%n, %n, 2] : (tensor<4xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<2xi32>)
  return %r#0 : tensor<?xi32>
}

// DEFINE: %{set} = %fails %run %s --entry=set_value --input='dense<1> : tensor<3xi32>'
// RUN: %{set} --input=-3 --input=1 | FileCheck %s --check-prefix=INDEX
// RUN: %{set} --input=0 --input=0 | FileCheck %s --check-prefix=STEP
// RUN: %{set} --input=0 --input=-1 | FileCheck %s --check-prefix=VALUE
func.func @set_value(%v: tensor<?xi32>, %i: index, %step: index) -> tensor<2x0xi32> {
  %x = tensor.empty() : tensor<2x0xi32>
  // INDEX: errors.mlir:[[@LINE+3]]:8: error: set_value: index -3 is out of range for dimension 0 of extent 2 (C3)
  // STEP: error: set_value: the step of dimension 1 is 0 (C4)
  // VALUE: error: set_value: {{.*}}3{{.*}}does not broadcast to the selected {{.*}}0{{.*}}(C5)
  %r = tx.set_value %v into %x[%i, ::%step] : tensor<?xi32> into tensor<2x0xi32>
  return %r : tensor<2x0xi32>
}

// DEFINE: %{put} = %fails %run %s --entry=put --input='dense<1.0> : tensor<2x4xf32>'
// RUN: %{put} --input='dense<[[0, 4]]> : tensor<1x2xi64>' | FileCheck %s --check-prefix=PUT -DINDEX=4
// RUN: %{put} --input='dense<-5> : tensor<2x50xi64>' | FileCheck %s --check-prefix=PUT -DINDEX=-5
// RUN: %{put} --input='dense<4294967296> : tensor<1x1xi64>' | FileCheck %s --check-prefix=PUT -DINDEX=4294967296
// RUN: %{put} --input='dense<0> : tensor<3x1xi64>' | FileCheck %s --check-prefix=SHAPE
// RUN: %fails %run %s --entry=put --input='dense<> : tensor<2x0xf32>' --input='dense<0> : tensor<1x1xi64>' \
// RUN:   | FileCheck %s --check-prefix=NO-SLOT
func.func @put(%x: tensor<?x?xf32>, %i: tensor<?x?xi64>) -> tensor<?x?xf32> {
  %v = arith.constant dense<2.0> : tensor<f32>
  // PUT: errors.mlir:[[@LINE+3]]:8: error: put_along_axis: index [[INDEX]] is out of range for axis 1 of extent 4 (C5)
  // SHAPE: error: put_along_axis: {{.*}}3{{.*}}2{{.*}}(C3)
  // NO-SLOT: error: put_along_axis: {{.*}} out of range for axis 1 of extent 0 (C5)
  %r = tx.put_along_axis axis(1) %x, %i, %v : (tensor<?x?xf32>, tensor<?x?xi64>, tensor<f32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// RUN: %fails %run %s --entry=rank --input='dense<[[[1.0]], [[0x7FC00000]]]> : tensor<2x1x1xf32>' \
// RUN:   | FileCheck %s --check-prefix=NAN
// RUN: %fails %run %s --entry=rank --input='dense<1.0> : tensor<1x2x3xf32>' | FileCheck %s --check-prefix=SQUARE
func.func @rank(%m: tensor<?x?x?xf32>) -> tensor<?xi64> {
  // NAN: errors.mlir:[[@LINE+2]]:8: error: matrix_rank: matrix 1 has a NaN {{.*}}(C5)
  // SQUARE: error: matrix_rank: hermitian needs square matrices, but has 2x3 (C4)
  %r = tx.matrix_rank %m {hermitian} : (tensor<?x?x?xf32>) -> tensor<?xi64>
  return %r : tensor<?xi64>
}

// DEFINE: %{upstream} = %fails %run %s --entry=upstream --input='dense<1> : tensor<4xi32>'
// RUN: %{upstream} --input=3 --input=2 | FileCheck %s --check-prefix=SLICE
// RUN: %{upstream} --input=0 --input=3 | FileCheck %s --check-prefix=ELEMENTWISE
// RUN: %{upstream} --input=0 --input=4 | FileCheck %s --check-prefix=DIVISION
func.func @upstream(%x: tensor<?xi32>, %offset: index, %size: index) -> (tensor<?xi32>, index) {
  // SLICE: error: extract_slice: a slice of 2 elements from 3 by 1 leaves dimension 0 of extent 4
  %s = tensor.extract_slice %x[%offset] [%size] [1] : tensor<?xi32> to tensor<?xi32>
  // ELEMENTWISE: error: addi: operand 1 has {{.*}}3{{.*}}4
  %r = arith.addi %x, %s : tensor<?xi32>
  // DIVISION: errors.mlir:[[@LINE+1]]:8: error: {{.*}}division by zero
  %q = arith.divsi %size, %offset : index
  return %r, %q : tensor<?xi32>, index
}

// RUN: %fails %run %s --entry=size --input=4294967296 | FileCheck %s --check-prefix=COUNT
// RUN: %fails %run %s --entry=size --input=100000000 | FileCheck %s --check-prefix=MEMORY
func.func @size(%n: index) -> tensor<?x?xi8> {
  // COUNT: error: {{.*}}4294967296x4294967296{{.*}} overflows the limit of 2^62 bytes
  // MEMORY: error: {{.*}}out of host memory
  %r = tensor.empty(%n, %n) : tensor<?x?xi8>
  return %r : tensor<?x?xi8>
}

// RUN: %fails %run %s --entry=loop --input=0 | FileCheck %s --check-prefix=NO-STEP
// RUN: %fails %run %s --entry=loop --input=100 | FileCheck %s --check-prefix=WRAP
func.func @loop(%step: i8) {
  %begin = arith.constant 0 : i8
  %end = arith.constant 127 : i8
  // NO-STEP: error: {{.*}}the loop's step is 0, but must be positive
  // WRAP: error: {{.*}}the loop's counter overflows before it reaches 127
  scf.for %i = %begin to %end step %step : i8 {
  }
  return
}

// Messages and locations stay text.
// RUN: %fails %run %s --entry='a "name" %%s' --input=5 | FileCheck %s --check-prefix=TEXT
// TEXT: {0}{{[{][{]}}%n.mlir:1:2: error: 5 {1} {0} %d {
func.func @"a \"name\" %s"(%n: index) {
  %false = arith.constant false
  tx.require %false, "{0} {1} {{0} %d {"(%n) loc("{0}{{%n.mlir":1:2)
  return
}
