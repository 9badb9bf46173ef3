// Bad indices name their own op and dimension, also where ops are fused.

!x = tensor<?x?xi32>
!i = tensor<?xi64>

// DEFINE: %{x} = --input='dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>'
// RUN: %run %s --entry=two %{x} --input='dense<[1, -2]> : tensor<2xi64>' --input='dense<2> : tensor<1xui64>' | FileCheck %s --check-prefix=TWO
// RUN: %fails %run %s --entry=two %{x} --input='dense<[0, 2]> : tensor<2xi64>' --input='dense<0> : tensor<1xui64>' | FileCheck %s --check-prefix=ROW
// A flat position of 0 * 3 + 3 would be in range.
// RUN: %fails %run %s --entry=two %{x} --input='dense<0> : tensor<2xi64>' --input='dense<3> : tensor<1xui64>' | FileCheck %s --check-prefix=COLUMN
// RUN: %fails %run %s --entry=two %{x} --input='dense<0> : tensor<2xi64>' --input='dense<18446744073709551615> : tensor<1xui64>' | FileCheck %s --check-prefix=UNSIGNED
// RUN: %fails %run %s --entry=two %{x} --input='dense<0> : tensor<2xi64>' --input='dense<0> : tensor<3xui64>' | FileCheck %s --check-prefix=BROADCAST
func.func @two(%x: !x, %i: !i, %j: tensor<?xui64>) -> tensor<?xi32> {
  // TWO: dense<[6, 3]>
  // ROW: indexing.mlir:[[@LINE+4]]:8: error: get_value: index 2 is out of range for dimension 0 of extent 2 (C3)
  // COLUMN: get_value: index 3 is out of range for dimension 1 of extent 3 (C3)
  // UNSIGNED: get_value: index 18446744073709551615 is out of range
  // BROADCAST: get_value: an index tensor's {{extent 3|shape .3.}} does not broadcast with {{.?}}2{{.?}} (C6)
  %r = tx.get_value %x[at(%i : !i), at(%j : tensor<?xui64>)] : !x -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// RUN: %run %s --entry=fused %{x} --input='dense<[1, 0, 0]> : tensor<3xi64>' --input='dense<[0, 1, 0]> : tensor<3xi64>' | FileCheck %s --check-prefix=FUSED
// RUN: %fails %run %s --entry=fused %{x} --input='dense<[1, 7]> : tensor<2xi64>' --input='dense<0> : tensor<2xi64>' | FileCheck %s --check-prefix=SOURCE
// RUN: %fails %run %s --entry=fused %{x} --input='dense<0> : tensor<2xi64>' --input='dense<[1, -3]> : tensor<2xi64>' | FileCheck %s --check-prefix=TARGET
func.func @fused(%x: !x {tx.in_place = 0}, %source: !i, %target: !i) -> !x {
  // FUSED: dense<{{\[}}[6, 9, 12], [5, 7, 9]]>
  // SOURCE: indexing.mlir:[[@LINE+1]]:11: error: get_value: index 7 is out of range
  %rows = tx.get_value %x[at(%source : !i)] : !x -> !x
  // TARGET: indexing.mlir:[[@LINE+1]]:8: error: set_value: index -3 is out of range
  %r = tx.set_value reduce(add) %rows into %x[at(%target : !i)] : !x into !x
  return %r : !x
}

// RUN: %fails %run %s --entry=unread %{x} --input='dense<2> : tensor<1xi64>' --input=0 | FileCheck %s --check-prefix=UNREAD
// RUN: %fails %run %s --entry=folded %{x} --input='dense<2> : tensor<1xi64>' | FileCheck %s --check-prefix=UNREAD
// UNREAD: et_value: index 2 is out of range for dimension 0 of extent 2 (C3)
func.func @unread(%x: !x, %i: !i, %n: index) -> !x {
  %r = tx.get_value %x[at(%i : !i), :%n] : !x -> !x
  return %r : !x
}
func.func @folded(%x: !x, %i: !i) -> !x {
  %rows = tx.get_value %x[at(%i : !i)] : !x -> !x
  %r = tx.set_value %rows into %x[at(%i : !i)] : !x into !x
  return %r : !x
}

// RUN: %run %s --entry=modes --input='dense<[4, 5]> : tensor<2xi32>' | FileCheck %s --check-prefix=MODES
// RUN: %fails %run %s --entry=modes --input='dense<> : tensor<0xi32>' | FileCheck %s --check-prefix=NO-SLOT
// MODES: dense<[0, 5, 0]>
// MODES: dense<[4, 5, 5]>
// MODES: dense<[4, 10]>
// NO-SLOT: take_along_axis: {{every index|index -1}} is out of range for axis 0 of extent 0 (C5)
func.func @modes(%x: tensor<?xi32>) -> (tensor<3xi32>, tensor<3xi32>, tensor<?xi32>) {
  %i = arith.constant dense<[-1, 1, 9223372036854775807]> : tensor<3xi64>
  %skip = tx.take_along_axis axis(0) %x, %i {out_of_range = "skip"} : (tensor<?xi32>, tensor<3xi64>) -> tensor<3xi32>
  %clamp = tx.take_along_axis axis(0) %x, %i {out_of_range = "clamp"} : (tensor<?xi32>, tensor<3xi64>) -> tensor<3xi32>
  %put = tx.put_along_axis axis(0) reduce(add) %x, %i, %clamp {out_of_range = "skip"}
      : (tensor<?xi32>, tensor<3xi64>, tensor<3xi32>) -> tensor<?xi32>
  return %skip, %clamp, %put : tensor<3xi32>, tensor<3xi32>, tensor<?xi32>
}

// A mask that decides no extent may be computed, and its count is still checked.
// RUN: %run %s --entry=computed --input='dense<[3, -1, 0, -2]> : tensor<4xi32>' --input='dense<[7, 8]> : tensor<2xi32>' | FileCheck %s --check-prefix=COMPUTED
// RUN: %fails %run %s --entry=computed --input='dense<-1> : tensor<3xi32>' --input='dense<[7, 8]> : tensor<2xi32>' | FileCheck %s --check-prefix=COUNT
// COMPUTED: dense<[3, 7, 0, 8]>
// COUNT: set_value: {{.*}}2{{.*}} does not broadcast to the selected {{.*}}3{{.?}} (C5)
func.func @computed(%x: tensor<?xi32> {tx.in_place = 0}, %v: tensor<?xi32>) -> tensor<?xi32> {
  %size = math.absi %x : tensor<?xi32>
  %negative = arith.cmpi ne, %x, %size : tensor<?xi32>
  %r = tx.set_value %v into %x[at(%negative : tensor<?xi1>)] : tensor<?xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}

// The count is that of the mask as it was passed.
// RUN: %run %s --entry=own_mask --input='dense<[true, false, true]> : tensor<3xi1>' | FileCheck %s --check-prefix=OWN
// OWN: dense<[false, false, false]>
// OWN: dense<[true, true]> : tensor<2xi1>
// OWN: 2 : index
func.func @own_mask(%m: tensor<?xi1> {tx.in_place = 0}) -> (tensor<?xi1>, tensor<?xi1>, index) {
  %no = arith.constant dense<false> : tensor<i1>
  %cleared = tx.set_value %no into %m[at(%m : tensor<?xi1>)] : tensor<i1> into tensor<?xi1>
  %set = tx.get_value %m[at(%m : tensor<?xi1>)] : tensor<?xi1> -> tensor<?xi1>
  %n = tx.count %m : tensor<?xi1>
  return %cleared, %set, %n : tensor<?xi1>, tensor<?xi1>, index
}

// RUN: %run %s --entry=position %{x} --input='dense<0> : tensor<i32>' | FileCheck %s --check-prefix=POSITION
// RUN: %fails %run %s --entry=position %{x} --input='dense<1> : tensor<i32>' | FileCheck %s --check-prefix=PAST
// RUN: %fails %run %s --entry=position %{x} --input='dense<-1> : tensor<i32>' | FileCheck %s --check-prefix=NEGATIVE
// POSITION: dense<{{\[}}[1, 2, 3], [1, 2, 6]]>
// PAST: set_value: index 2 is out of range for dimension 0 of extent 2 (C3)
// NEGATIVE: extract_slice: {{offset -1 is out of range for|.* from -1 by 1 leaves}} dimension 1
func.func @position(%x: !x, %t: tensor<i32>) -> !x {
  %one = arith.constant 1 : index
  %element = tensor.extract %t[] : tensor<i32>
  %at = arith.index_cast %element : i32 to index
  %next = arith.addi %at, %one : index
  %part = tensor.extract_slice %x[0, %at] [1, 2] [1, 1] : !x to tensor<2xi32>
  %r = tx.set_value %part into %x[%next, :2] : tensor<2xi32> into !x
  return %r : !x
}

// A number that is read counts as an index tensor, through a call too.
// RUN: %run %s --entry=skipped_number %{x} --input='dense<-1> : tensor<i32>' | FileCheck %s --check-prefix=SKIPPED
// SKIPPED: dense<[0, 0, 0]>
func.func @skipped_number(%x: !x, %t: tensor<i32>) -> tensor<?xi32> {
  %at = call @read(%t) : (tensor<i32>) -> index
  %r = tx.get_value %x[%at] {out_of_range = "skip"} : !x -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func private @read(%t: tensor<i32>) -> index {
  %element = tensor.extract %t[] : tensor<i32>
  %at = arith.index_cast %element : i32 to index
  return %at : index
}

// RUN: %fails %run %s --entry=unsigned_constant --input='dense<1> : tensor<5xi32>' | FileCheck %s --check-prefix=BYTE
// BYTE: et_value: index 255 is out of range
func.func @unsigned_constant(%x: tensor<5xi32>) -> tensor<5xi32> {
  %i = arith.constant dense<255> : tensor<1xui8>
  %v = tx.get_value %x[at(%i : tensor<1xui8>)] : tensor<5xi32> -> tensor<1xi32>
  %r = tx.set_value %v into %x[at(%i : tensor<1xui8>)] : tensor<1xi32> into tensor<5xi32>
  return %r : tensor<5xi32>
}

// RUN: %fails %run %s --entry=negative_extent --input='dense<0> : tensor<1xi64>' --input=-3 | FileCheck %s --check-prefix=NO-ROOM
// NO-ROOM: no room for 0
func.func @negative_extent(%i: !i, %n: index) -> index {
  %true = arith.constant true
  tx.require_in_range %i, %n if %true, "no room for {0}" : !i
  return %n : index
}

// With no indices, the values are not what is read back.
// RUN: %run %s --entry=read_back --input='dense<7> : tensor<5xi32>' --input='dense<> : tensor<0xi64>' | FileCheck %s --check-prefix=NONE
// NONE: dense<> : tensor<0xi32>
func.func @read_back(%x: tensor<5xi32>, %i: !i) -> tensor<?xi32> {
  %v = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %w = tx.put_along_axis axis(0) %x, %i, %v {unique_indices} : (tensor<5xi32>, !i, tensor<3xi32>) -> tensor<5xi32>
  %r = tx.take_along_axis axis(0) %w, %i : (tensor<5xi32>, !i) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
