// Zeros that arrive at run time launch no kernel, allocate nothing and call no solver.

// RUN: %run %s --statistics --input='dense<> : tensor<0x3x3xf32>' --input='dense<> : tensor<0x3x3xi64>' > %t 2> %t.statistics
// RUN: FileCheck %s < %t
// RUN: %if !target-reference %{ FileCheck %s --check-prefix=IDLE < %t.statistics %}

// CHECK: dense<> : tensor<0x6x3xf32>
// CHECK: dense<> : tensor<0xi64>
// IDLE: kernels: 0
// IDLE: scratch allocations: 0
// IDLE: solver calls: 0
!t = tensor<?x?x?xf32>
func.func @main(%x: !t, %i: tensor<?x?x?xi64>) -> (!t, tensor<?xi64>) {
  %put = tx.put_along_axis axis(1) reduce(mean) %x, %i, %x : (!t, tensor<?x?x?xi64>, !t) -> !t
  %set = tx.set_value %x into %put[::-1] : !t into !t
  %sum = arith.addf %set, %put : !t
  %all = tx.concat axis(1) %sum, %x : (!t, !t) -> !t
  %rank = tx.matrix_rank %sum : (!t) -> tensor<?xi64>
  return %all, %rank : !t, tensor<?xi64>
}

// The emulator's memory does not start as zeros, so these are really written.
// RUN: %run %s --entry=ranks --statistics --input='dense<> : tensor<2x0x3xf32>' > %t 2> %t.statistics
// RUN: FileCheck %s --check-prefix=ZEROS < %t
// RUN: %if !target-reference %{ grep 'solver calls: 0' %t.statistics %}
// ZEROS: dense<[0, 0]> : tensor<2xi64>
func.func @ranks(%x: !t) -> tensor<?xi64> {
  %rank = tx.matrix_rank %x {hermitian} : (!t) -> tensor<?xi64>
  return %rank : tensor<?xi64>
}

// Empty indices waive the other shapes, even where they would broadcast.
// RUN: %run %s --entry=waived --input='dense<> : tensor<0x2xi32>' | FileCheck %s --check-prefix=WAIVED
// WAIVED{LITERAL}: dense<[[1, 2], [3, 4]]>
func.func @waived(%i: tensor<?x?xi32>) -> tensor<2x2xi8> {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %v = arith.constant dense<9> : tensor<5x7xi8>
  %r = tx.put_along_axis axis(1) %x, %i, %v : (tensor<2x2xi8>, tensor<?x?xi32>, tensor<5x7xi8>) -> tensor<2x2xi8>
  return %r : tensor<2x2xi8>
}

// A long dimension beside an empty one costs nothing.
// RUN: %run %s --entry=long --input='dense<> : tensor<1000000000000x0xi8>' | FileCheck %s --check-prefix=LONG
// LONG: dense<> : tensor<2000000000000x0xi8>
func.func @long(%x: tensor<?x?xi8>) -> tensor<?x?xi8> {
  %r = tx.concat axis(0) %x, %x : (tensor<?x?xi8>, tensor<?x?xi8>) -> tensor<?x?xi8>
  return %r : tensor<?x?xi8>
}
