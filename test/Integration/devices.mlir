// UNSUPPORTED: target-cpu, target-reference

// Rows take one 2-D copy, of the selected bytes alone, with no kernel and no staging.
// RUN: %run %s --entry=rows --statistics --input='dense<0>' --input='dense<[[1, 2], [3, 4]]>' > %t 2> %t.statistics
// RUN: cat %t %t.statistics | FileCheck %s --check-prefix=ROWS
// ROWS{LITERAL}: dense<[[0, 0, 0, 0], [0, 1, 2, 0], [0, 3, 4, 0]]>
// ROWS: kernels: 0
// ROWS: scratch allocations: 0
// ROWS: transfers: 1
// ROWS: transferred bytes: 16
func.func @rows(%x: tensor<3x4xi32> {tx.in_place = 0, tx.device = "cpu"}, %v: tensor<2x2xi32>) -> tensor<3x4xi32> {
  %r = tx.set_value %v into %x[1:, 1:3] : tensor<2x2xi32> into tensor<3x4xi32>
  return %r : tensor<3x4xi32>
}

// A value that broadcasts crosses once.
// RUN: %run %s --entry=staged --statistics --input='dense<0>' --input='dense<[1, 2]>' > %t 2> %t.statistics
// RUN: cat %t %t.statistics | FileCheck %s --check-prefix=STAGED
// STAGED{LITERAL}: dense<[[0, 2, 0, 1], [0, 2, 0, 1], [0, 2, 0, 1]]>
// STAGED: transfers: 1
// STAGED: transferred bytes: 8
func.func @staged(%x: tensor<3x4xi32> {tx.in_place = 0}, %v: tensor<2xi32> {tx.device = "cpu"}) -> tensor<3x4xi32> {
  %r = tx.set_value %v into %x[:, ::-2] : tensor<2xi32> into tensor<3x4xi32>
  return %r : tensor<3x4xi32>
}

// A destination with no place takes the value's, so nothing crosses.
// RUN: %run %s --entry=placeless --statistics --input='dense<[1.0, 2.0]>' > %t 2> %t.statistics
// RUN: cat %t %t.statistics | FileCheck %s --check-prefix=PLACELESS
// PLACELESS: dense<[2.0, 1.0, 2.0, 1.0]> : tensor<4xf8E4M3FN>
// PLACELESS: transfers: 0
!pair = tensor<2xf8E4M3FN>
func.func @placeless(%v: !pair {tx.device = "cpu"}) -> (tensor<4xf8E4M3FN> {tx.device = "cpu"}) {
  %x = tensor.empty() : !pair
  %set = tx.set_value %v into %x[::-1] : !pair into !pair
  %r = tx.concat axis(0) %set, %set : (!pair, !pair) -> tensor<4xf8E4M3FN>
  return %r : tensor<4xf8E4M3FN>
}

// RUN: %run %s --entry=mixed --input='dense<[[1.0, 0.0], [0.0, 0.0]]>' --input='dense<[[1]]>' \
// RUN:   | FileCheck %s --check-prefix=MIXED
// MIXED: dense<2> : tensor<i64>
func.func @mixed(%m: tensor<2x2xf32>, %i: tensor<1x1xi64> {tx.device = "cpu"}) -> (tensor<i64> {tx.device = "cpu"}) {
  %v = arith.constant dense<5.0> : tensor<f32>
  %put = tx.put_along_axis axis(1) %m, %i, %v : (tensor<2x2xf32>, tensor<1x1xi64>, tensor<f32>) -> tensor<2x2xf32>
  %r = tx.matrix_rank %put : (tensor<2x2xf32>) -> tensor<i64>
  return %r : tensor<i64>
}
