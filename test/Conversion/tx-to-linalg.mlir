// RUN: tensor-opt %s --convert-tx-to-linalg | mlir-opt | FileCheck %s
// RUN: tensor-opt %s --convert-tx-to-linalg=emit-asserts=false \
// RUN:   | FileCheck %s --check-prefix=UNCHECKED --implicit-check-not=cf.assert

// CHECK-LABEL: @concat_skips_an_empty_input
// CHECK: tensor.insert_slice %arg0 into %{{.*}}[0] [2] [1]
// CHECK-NEXT: tensor.insert_slice %arg0 into %{{.*}}[2] [2] [1]
// CHECK-NEXT: return
func.func @concat_skips_an_empty_input(%a: tensor<2xf32>, %b: tensor<0xf32>) -> tensor<4xf32> {
  %r = tx.concat axis(0) %a, %a, %b : (tensor<2xf32>, tensor<2xf32>, tensor<0xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// Upstream refuses a slice that starts at the end, whatever its size.
// CHECK-LABEL: @split_at_the_end
// CHECK: cf.assert {{.*}}split: sizes add up to ?, but the axis has extent 3 (C4)
// CHECK-NOT: %arg0[3]
func.func @split_at_the_end(%x: tensor<3xf32>, %n: index) -> tensor<?xf32> {
  %r:2 = tx.split axis(0) %x sizes [3, %n] : (tensor<3xf32>) -> (tensor<3xf32>, tensor<?xf32>)
  return %r#1 : tensor<?xf32>
}

// CHECK-LABEL: @plain_update
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[1, 1] [1, 4] [1, 2]
func.func @plain_update(%x: tensor<2x8xf32>, %v: tensor<4xf32>) -> tensor<2x8xf32> {
  %r = tx.set_value %v into %x[-1, 1::2] : tensor<4xf32> into tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}

// CHECK-LABEL: @static_broadcast
// CHECK: linalg.generic {{.*}} ins(%arg1 : tensor<1x8xf32>)
func.func @static_broadcast(%x: tensor<4x8xf32>, %v: tensor<1x8xf32>) -> tensor<4x8xf32> {
  %r = tx.set_value %v into %x[::-2] : tensor<1x8xf32> into tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}

// CHECK-LABEL: @bad_index
// CHECK: cf.assert {{.*}}index ? is out of range for axis 0 of extent 9 (C5)
// UNCHECKED-LABEL: @bad_index
// UNCHECKED: scf.if
// UNCHECKED: tensor.insert
func.func @bad_index(%x: tensor<9xf32>, %i: tensor<4xi32>, %v: tensor<f32>) -> tensor<9xf32> {
  %r = tx.put_along_axis axis(0) %x, %i, %v : (tensor<9xf32>, tensor<4xi32>, tensor<f32>) -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: @require
// CHECK: cf.assert %arg0, "{{.*}}.mlir:[[@LINE+3]]:3: error: ? tokens do not fit in 8"
func.func @require(%fits: i1, %n: index) {
  %limit = arith.constant 8 : index
  tx.require %fits, "{0} tokens do not fit in {1}"(%n, %limit)
  return
}

// CHECK-LABEL: @attributes
// CHECK-SAME: %arg0: tensor<2xf32> {bufferization.writable = true}
// CHECK-SAME: %arg1: tensor<2xf32> {bufferization.writable = false}) -> tensor<2xf32> {
func.func @attributes(%x: tensor<2xf32> {tx.in_place = 0}, %y: tensor<2xf32> {tx.strided})
    -> (tensor<2xf32> {tx.device = "cpu"}) {
  return %x : tensor<2xf32>
}

// A number that is read is skipped as an index tensor's entry is.
// CHECK-LABEL: @skipped_number(
// CHECK-NOT: cf.assert
// CHECK: return
func.func @skipped_number(%x: tensor<5xf32>, %t: tensor<i64>) -> tensor<f32> {
  %element = tensor.extract %t[] : tensor<i64>
  %at = arith.index_cast %element : i64 to index
  %r = tx.get_value %x[%at] {out_of_range = "skip"} : tensor<5xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @empty_rank
// CHECK-NOT: call
// CHECK: return
func.func @empty_rank(%m: tensor<2x0x?xf32>) -> tensor<2xi64> {
  %k = tx.matrix_rank %m : (tensor<2x0x?xf32>) -> tensor<2xi64>
  return %k : tensor<2xi64>
}

// CHECK-LABEL: @count_singular_values(
// CHECK-COUNT-2: call @count_singular_values_0(
// CHECK: func.func private @count_singular_values_0(
// CHECK-NOT: func.func
func.func @count_singular_values(%a: tensor<2x3xf32>, %b: tensor<?x?xcomplex<f64>>)
    -> (tensor<i64>, tensor<i64>) {
  %j = tx.matrix_rank %a : (tensor<2x3xf32>) -> tensor<i64>
  %k = tx.matrix_rank %b : (tensor<?x?xcomplex<f64>>) -> tensor<i64>
  return %j, %k : tensor<i64>, tensor<i64>
}
