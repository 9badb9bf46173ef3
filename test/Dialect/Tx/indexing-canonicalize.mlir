// RUN: tensor-opt %s --canonicalize | FileCheck %s

!x = tensor<8x4xf32>
!v = tensor<3x4xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @read_of_slice
// CHECK-NEXT: return %arg1
func.func @read_of_slice(%x: !x, %v: !v) -> !v {
  %w = tx.set_value %v into %x[1:7:2] : !v into !x
  %r = tx.get_value %w[1:7:2] : !x -> !v
  return %r : !v
}

// The check of the indices stays.
// CHECK-LABEL: @read_of_unique
// CHECK: tx.require_in_range %arg2
// CHECK: return %arg1
func.func @read_of_unique(%x: !x, %v: !v, %i: !i) -> !v {
  %w = tx.set_value %v into %x[at(%i : !i)] {unique_indices} : !v into !x
  %r = tx.get_value %w[at(%i : !i)] : !x -> !v
  return %r : !v
}

// CHECK-LABEL: @duplicates_or_skips
// CHECK-COUNT-2: tx.get_value
func.func @duplicates_or_skips(%x: !x, %v: !v, %i: !i) -> (!v, !v) {
  %w = tx.set_value %v into %x[at(%i : !i)] : !v into !x
  %r = tx.get_value %w[at(%i : !i)] : !x -> !v
  %u = tx.set_value %v into %x[at(%i : !i)] {unique_indices, out_of_range = "skip"} : !v into !x
  %s = tx.get_value %u[at(%i : !i)] {out_of_range = "skip"} : !x -> !v
  return %r, %s : !v, !v
}

// CHECK-LABEL: @write_of_read
// CHECK-NEXT: return %arg0, %arg0
func.func @write_of_read(%x: !x, %i: !i, %j: tensor<8x2xi32>) -> (!x, !x) {
  %r = tx.get_value %x[at(%i : !i)] {out_of_range = "skip"} : !x -> !v
  %w = tx.set_value %r into %x[at(%i : !i)] {out_of_range = "skip"} : !v into !x
  %t = tx.take_along_axis axis(1) %x, %j {out_of_range = "clamp"} : (!x, tensor<8x2xi32>) -> tensor<8x2xf32>
  %p = tx.put_along_axis axis(-1) %x, %j, %t {out_of_range = "clamp"} : (!x, tensor<8x2xi32>, tensor<8x2xf32>) -> !x
  return %w, %p : !x, !x
}

// CHECK-LABEL: @sum_of_read
// CHECK: tx.set_value reduce(add)
func.func @sum_of_read(%x: !x) -> !x {
  %r = tx.get_value %x[:] : !x -> !x
  %w = tx.set_value reduce(add) %r into %x[:] : !x into !x
  return %w : !x
}

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<[6, 4]>
// CHECK-DAG: arith.constant 2 : index
// CHECK-NOT: tx.
func.func @constants() -> (tensor<2xi8>, index) {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %m = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %r = tx.get_value %x[1, ::-2] : tensor<2x3xi8> -> tensor<2xi8>
  %n = tx.count %m : tensor<3xi1>
  return %r, %n : tensor<2xi8>, index
}

// As in NumPy, indices are checked although the slices select nothing.
// CHECK-LABEL: @empty_slices
// CHECK: tx.require_in_range %arg1
// CHECK-NOT: tx.
func.func @empty_slices(%x: !x, %i: !i) -> tensor<3x0xf32> {
  %r = tx.get_value %x[at(%i : !i), 2:2] : !x -> tensor<3x0xf32>
  return %r : tensor<3x0xf32>
}

// CHECK-LABEL: @empty_indices
// CHECK-NOT: tx.
// CHECK: return %{{.*}}, %arg0, %{{.*}} :
func.func @empty_indices(%x: !x, %i: tensor<0xi8>, %j: tensor<8x0xi8>, %v: tensor<f32>)
    -> (tensor<0x4xf32>, !x, tensor<8x0xf32>) {
  %r = tx.get_value %x[at(%i : tensor<0xi8>)] : !x -> tensor<0x4xf32>
  %w = tx.set_value reduce(mul) %v into %x[at(%i : tensor<0xi8>)] : tensor<f32> into !x
  %t = tx.take_along_axis axis(1) %x, %j : (!x, tensor<8x0xi8>) -> tensor<8x0xf32>
  return %r, %w, %t : tensor<0x4xf32>, !x, tensor<8x0xf32>
}

// One index cannot meet itself.
// CHECK-LABEL: @read_of_row
// CHECK: tx.require_in_range
// CHECK: return %arg2
func.func @read_of_row(%x: !x, %i: tensor<i64>, %v: tensor<4xf32>) -> tensor<4xf32> {
  %w = tx.set_value %v into %x[at(%i : tensor<i64>)] : tensor<4xf32> into !x
  %r = tx.get_value %w[at(%i : tensor<i64>)] : !x -> tensor<4xf32>
  return %r : tensor<4xf32>
}
