// RUN: tensor-opt %s --canonicalize | FileCheck %s

!any = tensor<?xf32>

// CHECK-LABEL: @nested_and_single
// CHECK-NEXT: tx.concat axis(0) %arg0, %arg1, %arg2, %arg0 :
// CHECK-NEXT: return
func.func @nested_and_single(%a: !any, %b: !any, %c: !any) -> !any {
  %0 = tx.concat axis(-1) %b : (!any) -> !any
  %1 = tx.concat axis(0) %0, %c : (!any, !any) -> !any
  %2 = tx.concat axis(-1) %a, %1, %a : (!any, !any, !any) -> !any
  return %2 : !any
}

// CHECK-LABEL: @claimed_extent_is_still_checked
// CHECK: tx.concat {{.*}} -> tensor<4xf32>
func.func @claimed_extent_is_still_checked(%a: !any) -> !any {
  %0 = tx.concat axis(0) %a, %a : (!any, !any) -> tensor<4xf32>
  %1 = tx.concat axis(0) %0, %a : (tensor<4xf32>, !any) -> !any
  return %1 : !any
}

// CHECK-LABEL: @split_of_concat
// CHECK-NEXT: return %arg0, %arg1
func.func @split_of_concat(%a: !any, %b: tensor<3xf32>) -> (!any, tensor<3xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : !any
  %0 = tx.concat axis(0) %a, %b : (!any, tensor<3xf32>) -> !any
  %1:2 = tx.split axis(0) %0 sizes [%n, 3] : (!any) -> (!any, tensor<3xf32>)
  return %1#0, %1#1 : !any, tensor<3xf32>
}

// CHECK-LABEL: @concat_of_split
// CHECK: tx.require {{.*}}(C4)"
// CHECK-NEXT: return %arg0
func.func @concat_of_split(%a: !any, %n: index) -> !any {
  %0:2 = tx.split axis(0) %a sizes [%n, %n] : (!any) -> (!any, !any)
  %1 = tx.concat axis(0) %0#0, %0#1 : (!any, !any) -> !any
  return %1 : !any
}

// CHECK-LABEL: @whole_tensor
// CHECK-NEXT: tx.set_value %arg2 into %arg0[:]
// CHECK-NEXT: return %arg1, %0
func.func @whole_tensor(%x: tensor<4xf32>, %v: tensor<4xf32>, %mayBroadcast: !any) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = tx.set_value %v into %x[-9:9] : tensor<4xf32> into tensor<4xf32>
  %1 = tx.set_value %mayBroadcast into %x[:] : !any into tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @overwritten
// CHECK-NEXT: tx.set_value %arg2 into %arg0[%arg3::2]
// CHECK-NEXT: return
func.func @overwritten(%x: !any, %a: tensor<f32>, %b: tensor<f32>, %i: index) -> !any {
  %0 = tx.set_value %a into %x[%i::2] : tensor<f32> into !any
  %1 = tx.set_value %b into %0[%i::2] : tensor<f32> into !any
  return %1 : !any
}

// CHECK-LABEL: @refined
// CHECK-NEXT: tx.set_value %arg1 into %arg0[2:] : tensor<f32> into tensor<5xf32>
// CHECK-NEXT: tx.split axis(0) %0 sizes [2, 3] : (tensor<5xf32>) -> (tensor<2xf32>, tensor<3xf32>)
func.func @refined(%x: tensor<5xf32>, %v: tensor<f32>) -> !any {
  %c2 = arith.constant 2 : index
  %any = tensor.cast %x : tensor<5xf32> to !any
  %0 = tx.set_value %v into %any[%c2:] : tensor<f32> into !any
  %1:2 = tx.split axis(-1) %0 sizes [%c2, 3] : (!any) -> (!any, !any)
  return %1#0 : !any
}

// CHECK-LABEL: @constant_index_out_of_range
// CHECK: tx.set_value %arg1 into %arg0[%c9]
func.func @constant_index_out_of_range(%x: tensor<5xf32>, %v: tensor<f32>) -> tensor<5xf32> {
  %c9 = arith.constant 9 : index
  %0 = tx.set_value %v into %x[%c9] : tensor<f32> into tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT{LITERAL}: dense<[[2, 9], [4, 9]]> : tensor<2x2xi8>
// CHECK-NEXT: return
func.func @constants() -> tensor<2x2xi8> {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %v = arith.constant dense<9> : tensor<i8>
  %0 = tx.concat axis(1) %a, %a : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x4xi8>
  %1:3 = tx.split axis(1) %0 sizes [1, 2, 1] : (tensor<2x4xi8>) -> (tensor<2x1xi8>, tensor<2x2xi8>, tensor<2x1xi8>)
  %2 = tx.set_value %v into %1#1[:, -1] : tensor<i8> into tensor<2x2xi8>
  return %2 : tensor<2x2xi8>
}

// CHECK-LABEL: @huge_splats
// CHECK: dense<1> : tensor<2000000000000xi8>
// CHECK: tx.set_value
func.func @huge_splats() -> tensor<2000000000000xi8> {
  %a = arith.constant dense<1> : tensor<1000000000000xi8>
  %v = arith.constant dense<2> : tensor<i8>
  %0 = tx.concat axis(0) %a, %a : (tensor<1000000000000xi8>, tensor<1000000000000xi8>) -> tensor<2000000000000xi8>
  %1 = tx.set_value %v into %0[0] : tensor<i8> into tensor<2000000000000xi8>
  return %1 : tensor<2000000000000xi8>
}
