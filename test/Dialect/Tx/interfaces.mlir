// RUN: tensor-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=HOIST
// RUN: tensor-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s --check-prefix=REIFY

// Only an op that cannot fail may leave a loop that might not run.
// HOIST-LABEL: @speculation
// HOIST: tx.concat axis(0) %arg0, %arg0
// HOIST-NEXT: tx.put_along_axis axis(0) %arg0, %cst
// HOIST-NEXT: scf.for
// HOIST-NEXT: tx.concat axis(0) %arg0, %arg1
// HOIST-NEXT: tx.set_value
// HOIST-NEXT: tx.put_along_axis
// HOIST-NEXT: tx.matrix_rank
!t = tensor<2x2xf32>
func.func @speculation(%x: !t, %y: tensor<2x?xf32>, %i: tensor<1x1xi32>, %v: tensor<f32>, %n: index) {
  %valid = arith.constant dense<-2> : tensor<1x1xi32>
  scf.for %j = %n to %n step %n {
    %0 = tx.concat axis(0) %x, %x : (!t, !t) -> tensor<4x2xf32>
    %1 = tx.put_along_axis axis(0) %x, %valid, %v : (!t, tensor<1x1xi32>, tensor<f32>) -> !t
    %2 = tx.concat axis(0) %x, %y : (!t, tensor<2x?xf32>) -> tensor<4x2xf32>
    %3 = tx.set_value %v into %x[%n] : tensor<f32> into !t
    %4 = tx.put_along_axis axis(0) %x, %i, %v : (!t, tensor<1x1xi32>, tensor<f32>) -> !t
    %5 = tx.matrix_rank %x : (!t) -> tensor<i64>
  }
  return
}

// REIFY-LABEL: @reification
// REIFY-NOT: tx.
// REIFY: tensor.dim %arg0
// REIFY: arith.addi
// REIFY-NOT: tx.
func.func @reification(%a: tensor<?x3x3xf32>, %b: tensor<2x3x3xf32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = tx.concat axis(0) %a, %b : (tensor<?x3x3xf32>, tensor<2x3x3xf32>) -> tensor<?x3x3xf32>
  %1 = tx.matrix_rank %0 : (tensor<?x3x3xf32>) -> tensor<?xi64>
  %n = tensor.dim %1, %c0 : tensor<?xi64>
  return %n : index
}
