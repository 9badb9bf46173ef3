// RUN: tensor-opt %s | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --mlir-print-op-generic | tensor-opt | FileCheck %s
// RUN: tensor-opt %s --emit-bytecode | tensor-opt | FileCheck %s

// What was stored with bytecode version 2 must keep opening. Never regenerate it.
// RUN: tensor-opt %S/Inputs/version-2.mlirbc | FileCheck %s

// CHECK-LABEL: @indexing
// CHECK: tx.get_value %arg0[at(%arg1 : tensor<?xi32>), %arg3:] {out_of_range = "skip"} : tensor<2x9xf32> -> tensor<?x?xf32>
// CHECK: tx.set_value reduce(mean) %{{.*}} into %arg0[at(%arg1 : tensor<?xi32>), %arg3:] {deterministic, include_self = false, out_of_range = "clamp", unique_indices}
// CHECK: tx.get_value %arg0[at(%arg2 : tensor<2x9xi1>), newaxis]
// CHECK: tx.take_along_axis axis(-1) {{.*}} {broadcast = false, out_of_range = "clamp"}
// CHECK: tx.put_along_axis axis(1) reduce(add) {{.*}} {out_of_range = "skip"}
// CHECK: tx.count %arg2 : tensor<2x9xi1>
// CHECK: tx.require_in_range %arg1, %{{.*}} if %arg5, "no {0} in {1}" : tensor<?xi32>
func.func @indexing(%x: tensor<2x9xf32>, %i: tensor<?xi32>, %m: tensor<2x9xi1>, %n: index, %j: tensor<2x4xui8>, %c: i1) {
  %0 = tx.get_value %x[at(%i : tensor<?xi32>), %n:] {out_of_range = "skip"} : tensor<2x9xf32> -> tensor<?x?xf32>
  %1 = tx.set_value reduce(mean) %0 into %x[at(%i : tensor<?xi32>), %n:]
      {include_self = false, unique_indices, deterministic, out_of_range = "clamp"} : tensor<?x?xf32> into tensor<2x9xf32>
  %2 = tx.get_value %x[at(%m : tensor<2x9xi1>), newaxis] : tensor<2x9xf32> -> tensor<?x1xf32>
  %3 = tx.take_along_axis axis(-1) %x, %j {broadcast = false, out_of_range = "clamp"}
      : (tensor<2x9xf32>, tensor<2x4xui8>) -> tensor<2x4xf32>
  %4 = tx.put_along_axis axis(1) reduce(add) %x, %j, %3 {out_of_range = "skip"}
      : (tensor<2x9xf32>, tensor<2x4xui8>, tensor<2x4xf32>) -> tensor<2x9xf32>
  %5 = tx.count %m : tensor<2x9xi1>
  tx.require_in_range %i, %5 if %c, "no {0} in {1}" : tensor<?xi32>
  return
}
