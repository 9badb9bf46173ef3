// RUN: tensor-opt %s --split-input-file --tx-canonicalize-zero-size | FileCheck %s --check-prefixes=CHECK,OWN
// RUN: tensor-opt %s --split-input-file --canonicalize | FileCheck %s --check-prefixes=CHECK,ALL

// CHECK-LABEL: @empty_inputs
// CHECK-NEXT: tx.concat axis(0) %arg0, %arg0 :
func.func @empty_inputs(%a: tensor<2x3xf32>, %e: tensor<0x3xf32>) -> tensor<4x3xf32> {
  %r = tx.concat axis(0) %e, %a, %a, %e
      : (tensor<0x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<0x3xf32>) -> tensor<4x3xf32>
  return %r : tensor<4x3xf32>
}

// CHECK-LABEL: @dropped_input_keeps_its_check
// CHECK: tx.require {{.*}}(C3)"
// CHECK-NEXT: return %arg0
func.func @dropped_input_keeps_its_check(%a: tensor<?x3xf32>, %e: tensor<?x0xf32>) -> tensor<?x3xf32> {
  %r = tx.concat axis(1) %a, %e : (tensor<?x3xf32>, tensor<?x0xf32>) -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// CHECK-LABEL: @empty_parts
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<0xf32>
// CHECK-NEXT: return %[[EMPTY]], %arg0
func.func @empty_parts(%a: tensor<4xf32>) -> (tensor<0xf32>, tensor<4xf32>) {
  %r:2 = tx.split axis(0) %a sizes [0, 4] : (tensor<4xf32>) -> (tensor<0xf32>, tensor<4xf32>)
  return %r#0, %r#1 : tensor<0xf32>, tensor<4xf32>
}

// CHECK-LABEL: @crossed_bounds
// CHECK-NEXT: return %arg0
func.func @crossed_bounds(%x: tensor<?xf32>, %v: tensor<1xf32>) -> tensor<?xf32> {
  %c2 = arith.constant 2 : index
  %c5 = arith.addi %c2, %c2 : index
  %r = tx.set_value %v into %x[%c5:%c2] : tensor<1xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @equal_bounds
// CHECK-NOT: tx.set_value
// CHECK: return %arg0
func.func @equal_bounds(%x: tensor<?xf32>, %v: tensor<1xf32>, %i: index) -> tensor<?xf32> {
  %r = tx.set_value %v into %x[%i:%i] : tensor<1xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @through_chains_and_casts
// OWN-NEXT: return %arg0
// ALL-NOT: tx.put_along_axis
// ALL: return %arg0
func.func @through_chains_and_casts(%x: tensor<2x9xf32>, %e: tensor<2x0xi64>, %v: tensor<7xf32>) -> tensor<2x9xf32> {
  %any = tensor.cast %e : tensor<2x0xi64> to tensor<?x?xi64>
  %sum = arith.addi %any, %any : tensor<?x?xi64>
  %i = tx.concat axis(0) %sum, %any : (tensor<?x?xi64>, tensor<?x?xi64>) -> tensor<?x?xi64>
  %r = tx.put_along_axis axis(1) %x, %i, %v : (tensor<2x9xf32>, tensor<?x?xi64>, tensor<7xf32>) -> tensor<2x9xf32>
  return %r : tensor<2x9xf32>
}

// CHECK-LABEL: @index_into_nothing
// CHECK: tx.require %false, "put_along_axis: every index is out of range
func.func @index_into_nothing(%x: tensor<0xf32>, %i: tensor<1xi64>, %v: tensor<f32>) -> tensor<0xf32> {
  %r = tx.put_along_axis axis(0) %x, %i, %v : (tensor<0xf32>, tensor<1xi64>, tensor<f32>) -> tensor<0xf32>
  return %r : tensor<0xf32>
}

// CHECK-LABEL: @certain_failure_stays
// CHECK: tx.concat
func.func @certain_failure_stays(%a: tensor<2x3xf32>, %e: tensor<0x4xf32>) -> tensor<2x3xf32> {
  %any = tensor.cast %e : tensor<0x4xf32> to tensor<0x?xf32>
  %r = tx.concat axis(0) %a, %any : (tensor<2x3xf32>, tensor<0x?xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// CHECK-LABEL: @ranks
// CHECK-DAG: %[[ZEROS:.*]] = arith.constant dense<0> : tensor<2xi64>
// CHECK-DAG: %[[SPLAT:.*]] = tensor.splat %c0_i64[%{{.*}}] : tensor<?xi64>
// CHECK-DAG: %[[NONE:.*]] = tensor.empty() : tensor<0xi64>
// CHECK: return %[[ZEROS]], %[[SPLAT]], %[[NONE]]
func.func @ranks(%a: tensor<2x0x3xf32>, %b: tensor<?x3x0xf32>, %c: tensor<0x3x3xf32>)
    -> (tensor<2xi64>, tensor<?xi64>, tensor<0xi64>) {
  %0 = tx.matrix_rank %a : (tensor<2x0x3xf32>) -> tensor<2xi64>
  %1 = tx.matrix_rank %b : (tensor<?x3x0xf32>) -> tensor<?xi64>
  %2 = tx.matrix_rank %c : (tensor<0x3x3xf32>) -> tensor<0xi64>
  return %0, %1, %2 : tensor<2xi64>, tensor<?xi64>, tensor<0xi64>
}
