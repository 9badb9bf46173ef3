// RUN: tensor-opt %s --convert-tx-to-txplan | tensor-opt | FileCheck %s

// CHECK-LABEL: @concat
// CHECK: txplan.assemble overwrites
// CHECK-NEXT: <sizes () -> (2, 3) to (d0, d1) -> (d0, d1) from (d0, d1) -> (d0, d1)>
// CHECK-NEXT: <sizes ()[s0] -> (2, s0) to (d0, d1)[s0] -> (d0, d1 + 3) from
func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %r = tx.concat axis(-1) %a, %b : (tensor<2x3xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  return %r : tensor<2x?xf32>
}

// CHECK-LABEL: @set_value
// CHECK: <sizes () -> (5, 4) to (d0, d1) -> (1, d0, d1 * -2 + 7) from (d0, d1) -> (0, d1)>
func.func @set_value(%x: tensor<2x5x8xf32>, %v: tensor<1x4xf32>) -> tensor<2x5x8xf32> {
  %r = tx.set_value %v into %x[-1, ..., ::-2] : tensor<1x4xf32> into tensor<2x5x8xf32>
  return %r : tensor<2x5x8xf32>
}

// CHECK-LABEL: @mean
// CHECK: txplan.scatter any axis(0) {{.*}} identity(0 : i8) resets kind add
// CHECK-SAME: slots
// CHECK:      txplan.slot %{{.*}} wraps else "put_along_axis: index {0} is out of range
// CHECK:      combiner
// CHECK: arith.addi
// CHECK: finish
// CHECK: arith.extui
func.func @mean(%x: tensor<4xui8>, %i: tensor<4xi32>) -> tensor<4xui8> {
  %r = tx.put_along_axis axis(0) reduce(mean) %x, %i, %x {include_self = false}
      : (tensor<4xui8>, tensor<4xi32>, tensor<4xui8>) -> tensor<4xui8>
  return %r : tensor<4xui8>
}

// CHECK-LABEL: @deterministic_sum
// CHECK: txplan.scatter {{.*}} settles
// CHECK-NOT: kind add
// CHECK: return
func.func @deterministic_sum(%x: tensor<4xf32>, %i: tensor<4xi32>) -> tensor<4xf32> {
  %r = tx.put_along_axis axis(0) reduce(add) %x, %i, %x {deterministic}
      : (tensor<4xf32>, tensor<4xi32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @rank
// CHECK: txplan.rank ins(%arg0 : tensor<3x3xf32>) atol(%arg1 : tensor<f32>) {{.*}} {absolute}
func.func @rank(%m: tensor<3x3xf32>, %t: tensor<f32>) -> tensor<i64> {
  %r = tx.matrix_rank %m tol(%t) : (tensor<3x3xf32>, tensor<f32>) -> tensor<i64>
  return %r : tensor<i64>
}
