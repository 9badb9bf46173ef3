// RUN: tensor-opt %s | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --mlir-print-op-generic | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --emit-bytecode | tensor-opt | FileCheck %s

// What was stored with bytecode version 1 must keep opening. Never regenerate it.
// RUN: tensor-opt %S/Inputs/version-1.mlirbc | FileCheck %s

// CHECK-LABEL: @joins
func.func @joins(%a: tensor<2x3xf8E5M2>, %b: tensor<?x0xf8E5M2>, %n: index) {
  // CHECK: tx.concat axis(-1) %arg0, %arg1 : (tensor<2x3xf8E5M2>, tensor<?x0xf8E5M2>) -> tensor<2x?xf8E5M2>
  %r = tx.concat axis(-1) %a, %b : (tensor<2x3xf8E5M2>, tensor<?x0xf8E5M2>) -> tensor<2x?xf8E5M2>
  // CHECK: tx.split axis(1) %0 sizes [3, %arg2] : (tensor<2x?xf8E5M2>) -> (tensor<2x3xf8E5M2>, tensor<2x?xf8E5M2>)
  %g:2 = tx.split axis(1) %r sizes [3, %n] : (tensor<2x?xf8E5M2>) -> (tensor<2x3xf8E5M2>, tensor<2x?xf8E5M2>)
  return
}

// CHECK-LABEL: @updates
// CHECK-SAME: {tx.device = "cpu", tx.in_place = 0 : i64, tx.strided}
func.func @updates(%x: tensor<2x?x8xf16> {tx.in_place = 0, tx.strided, tx.device = "cpu"},
                   %v: tensor<f16>, %i: index, %j: index) -> tensor<2x?x8xf16> {
  // CHECK: tx.set_value %arg1 into %arg0[0, %arg2:%arg3, ::-1] : tensor<f16> into tensor<2x?x8xf16>
  %0 = tx.set_value %v into %x[0, %i:%j, ::-1] : tensor<f16> into tensor<2x?x8xf16>
  // CHECK: [..., newaxis, -1]
  %1 = tx.set_value %v into %0[..., newaxis, -1] : tensor<f16> into tensor<2x?x8xf16>
  // CHECK: [:, 1:, -9223372036854775808:%arg3:%arg2]
  %2 = tx.set_value %v into %1[::, 1 : :, -9223372036854775808:%j:%i] : tensor<f16> into tensor<2x?x8xf16>
  // CHECK: into %2[] :
  %3 = tx.set_value %v into %2[] : tensor<f16> into tensor<2x?x8xf16>
  return %3 : tensor<2x?x8xf16>
}

// CHECK-LABEL: @scatters
func.func @scatters(%x: tensor<9xf32>, %i: tensor<4xi32>, %v: tensor<f32>) {
  // CHECK: tx.put_along_axis axis(0) %arg0, %arg1, %arg2 {unique_indices} :
  %0 = tx.put_along_axis axis(0) reduce(assign) %x, %i, %v {broadcast = true, unique_indices}
      : (tensor<9xf32>, tensor<4xi32>, tensor<f32>) -> tensor<9xf32>
  // CHECK: reduce(mean) %arg0, %arg1, %arg2 {broadcast = false, deterministic, include_self = false}
  %1 = tx.put_along_axis axis(0) reduce(mean) %x, %i, %v {broadcast = false, include_self = false, deterministic}
      : (tensor<9xf32>, tensor<4xi32>, tensor<f32>) -> tensor<9xf32>
  return
}

// CHECK-LABEL: @ranks
func.func @ranks(%m: tensor<5x4x4xcomplex<f32>>, %a: tensor<5xf32>, %b: tensor<f64>, %ok: i1, %n: index) {
  // CHECK: tx.matrix_rank %arg0 tol(%arg2) {hermitian} :
  %0 = tx.matrix_rank %m tol(%b) {hermitian} : (tensor<5x4x4xcomplex<f32>>, tensor<f64>) -> tensor<5xi64>
  // CHECK: tx.matrix_rank %arg0 atol(%arg1) rtol(%arg2) :
  %1 = tx.matrix_rank %m atol(%a) rtol(%b) : (tensor<5x4x4xcomplex<f32>>, tensor<5xf32>, tensor<f64>) -> tensor<5xi64>
  // CHECK: tx.require %arg3, "got {0}"(%arg4)
  tx.require %ok, "got {0}"(%n)
  return
}
