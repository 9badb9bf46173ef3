// RUN: tensor-opt %s --convert-tensor-to-tx | FileCheck %s

// CHECK-LABEL: @concat
// CHECK-NEXT: tx.concat axis(1) %arg0, %arg0
func.func @concat(%a: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %r = tensor.concat dim(1) %a, %a : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  return %r : tensor<2x?xf32>
}

// CHECK-LABEL: @rank_reducing
// CHECK-NEXT: tx.set_value %arg1 into %arg0[%arg2, 1:7:2]
func.func @rank_reducing(%x: tensor<4x6xf32>, %v: tensor<3xf32>, %i: index) -> tensor<4x6xf32> {
  %r = tensor.insert_slice %v into %x[%i, 1] [1, 3] [1, 2] : tensor<3xf32> into tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}

// CHECK-LABEL: @scatter
// CHECK: arith.index_cast %{{.*}} : index to i64
// CHECK: tx.put_along_axis axis(0) %arg0, %{{.*}}, %arg2 {unique_indices}
func.func @scatter(%x: tensor<9x4xf32>, %i: tensor<?x1xindex>, %v: tensor<?x4xf32>) -> tensor<9x4xf32> {
  %r = tensor.scatter %v into %x[%i] scatter_dims([0]) unique
      : (tensor<?x4xf32>, tensor<9x4xf32>, tensor<?x1xindex>) -> tensor<9x4xf32>
  return %r : tensor<9x4xf32>
}

// What follows stays.
// CHECK-LABEL: @unsupported_element_type
// CHECK-NOT: tx.
func.func @unsupported_element_type(%a: tensor<2xi4>) -> tensor<4xi4> {
  %r = tensor.concat dim(0) %a, %a : (tensor<2xi4>, tensor<2xi4>) -> tensor<4xi4>
  return %r : tensor<4xi4>
}

func.func @overlapping_writes(%x: tensor<4xf32>, %v: tensor<2xf32>) -> tensor<4xf32> {
  %r = tensor.insert_slice %v into %x[0] [2] [0] : tensor<2xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @out_of_bounds(%x: tensor<4xf32>, %v: tensor<2xf32>) -> tensor<4xf32> {
  %three = arith.constant 3 : index
  %r = tensor.insert_slice %v into %x[%three] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @dimensions_apart(%x: tensor<2x3x4xf32>, %i: tensor<5x2xi32>, %v: tensor<5x3xf32>) -> tensor<2x3x4xf32> {
  %r = tensor.scatter %v into %x[%i] scatter_dims([0, 2]) unique
      : (tensor<5x3xf32>, tensor<2x3x4xf32>, tensor<5x2xi32>) -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}

func.func @sign_matters(%x: tensor<200xf32>, %i: tensor<5x1xi8>, %v: tensor<5xf32>) -> tensor<200xf32> {
  %r = tensor.scatter %v into %x[%i] scatter_dims([0]) unique
      : (tensor<5xf32>, tensor<200xf32>, tensor<5x1xi8>) -> tensor<200xf32>
  return %r : tensor<200xf32>
}
