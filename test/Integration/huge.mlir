// Each op just under and over 2^31 elements, and all but matrix_rank over 2^32. It needs 10 GB.

// REQUIRES: huge
// UNSUPPORTED: target-reference, target-cuda-emulated
// RUN: %run %s --input=2147483646 | FileCheck %s
// RUN: %run %s --input=2147483650 | FileCheck %s
// RUN: %run %s --input=4294967298 | FileCheck %s

// CHECK: dense<[1, 1, 7, 8]>
// CHECK: dense<[1, 5, 7, 5]>
// CHECK: dense<[1, 5, 7, 8]>
// CHECK: dense<[2, 6]>
func.func @main(%n: index) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<2xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i8
  %head = arith.subi %n, %c2 : index
  %ones = tensor.splat %one[%head] : tensor<?xi8>
  %end = arith.constant dense<[7, 8]> : tensor<2xi8>
  %joined = tx.concat axis(0) %ones, %end : (tensor<?xi8>, tensor<2xi8>) -> tensor<?xi8>
  %afterConcat = call @tail(%joined) : (tensor<?xi8>) -> tensor<4xi8>

  %five = arith.constant dense<5> : tensor<i8>
  %set = tx.set_value %five into %joined[::-2] : tensor<i8> into tensor<?xi8>
  %afterSet = call @tail(%set) : (tensor<?xi8>) -> tensor<4xi8>

  %last = arith.subi %n, %c1 : index
  %position = arith.index_cast %last : index to i64
  %indices = tensor.splat %position : tensor<3xi64>
  %unit = arith.constant dense<1> : tensor<i8>
  %put = tx.put_along_axis axis(0) reduce(add) %set, %indices, %unit
      : (tensor<?xi8>, tensor<3xi64>, tensor<i8>) -> tensor<?xi8>
  %afterPut = call @tail(%put) : (tensor<?xi8>) -> tensor<4xi8>

  // As many updates as elements: one index, broadcast along a row.
  %row = tensor.expand_shape %put [[0, 1]] output_shape [1, %n] : tensor<?xi8> into tensor<1x?xi8>
  %zero = arith.constant dense<0> : tensor<1x1xi32>
  %all = tx.put_along_axis axis(0) reduce(add) %row, %zero, %unit
      : (tensor<1x?xi8>, tensor<1x1xi32>, tensor<i8>) -> tensor<1x?xi8>
  %before = arith.subi %head, %c2 : index
  %afterAll = tensor.extract_slice %all[0, %before] [1, 2] [1, 1] : tensor<1x?xi8> to tensor<2xi8>
  return %afterConcat, %afterSet, %afterPut, %afterAll : tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<2xi8>
}

// RUN: %run %s --entry=rank --input=64 | FileCheck %s --check-prefix=RANK
// RUN: %run %s --entry=rank --input=65 | FileCheck %s --check-prefix=RANK
// RANK: dense<[1, 0]>
func.func @rank(%batch: index) -> tensor<2xi64> {
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f32
  %zero = arith.constant dense<0.0> : tensor<f32>
  %ones = tensor.splat %one[%batch] : tensor<?x33554431x1xf32>
  %x = tx.set_value %zero into %ones[-1] : tensor<f32> into tensor<?x33554431x1xf32>
  %ranks = tx.matrix_rank %x tol(%zero) : (tensor<?x33554431x1xf32>, tensor<f32>) -> tensor<?xi64>
  %first = arith.subi %batch, %c2 : index
  %last = tensor.extract_slice %ranks[%first] [2] [1] : tensor<?xi64> to tensor<2xi64>
  return %last : tensor<2xi64>
}

// RUN: %run %s --entry=reads --input=2147483650 | FileCheck %s --check-prefix=READS
// RUN: %run %s --entry=reads --input=4294967298 | FileCheck %s --check-prefix=READS
// READS: dense<[1, 9]>
// READS: dense<[1, 1, 1, 9]>
// READS: dense<[9]>
func.func @reads(%n: index) -> (tensor<2xi8>, tensor<4xi8>, tensor<1xi8>) {
  %one = arith.constant 1 : i8
  %ones = tensor.splat %one[%n] : tensor<1x?xi8>
  %nine = arith.constant dense<9> : tensor<i8>
  %ends = arith.constant dense<[[0, -1]]> : tensor<1x2xi64>
  %last = arith.constant dense<-1> : tensor<1xi64>
  %x = tx.set_value %nine into %ones[at(%last : tensor<1xi64>), at(%last : tensor<1xi64>)]
      : tensor<i8> into tensor<1x?xi8>
  %taken = tx.take_along_axis axis(1) %x, %ends : (tensor<1x?xi8>, tensor<1x2xi64>) -> tensor<1x2xi8>
  %pair = tensor.collapse_shape %taken [[0, 1]] : tensor<1x2xi8> into tensor<2xi8>

  %row = tx.get_value %x[at(%last : tensor<1xi64>)] : tensor<1x?xi8> -> tensor<1x?xi8>
  %flat = tensor.collapse_shape %row [[0, 1]] : tensor<1x?xi8> into tensor<?xi8>
  %end = call @tail(%flat) : (tensor<?xi8>) -> tensor<4xi8>

  %small = tensor.splat %one[%n] : tensor<?xi8>
  %isLarge = arith.cmpi sgt, %flat, %small : tensor<?xi8>
  %large = tx.get_value %flat[at(%isLarge : tensor<?xi1>)] : tensor<?xi8> -> tensor<1xi8>
  return %pair, %end, %large : tensor<2xi8>, tensor<4xi8>, tensor<1xi8>
}

func.func private @tail(%x: tensor<?xi8>) -> tensor<4xi8> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %x, %c0 : tensor<?xi8>
  %rest = arith.subi %n, %c4 : index
  %parts:2 = tx.split axis(0) %x sizes [%rest, 4] : (tensor<?xi8>) -> (tensor<?xi8>, tensor<4xi8>)
  return %parts#1 : tensor<4xi8>
}
