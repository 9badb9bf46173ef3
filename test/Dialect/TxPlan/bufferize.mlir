// DEFINE: %{bind} = tensor-opt %s --txplan-export-functions --convert-tx-to-txplan --cse --txplan-fuse \
// DEFINE:   --txplan-bind-results=device --txplan-place=device
// RUN: %{bind} | FileCheck %s --check-prefix=PLACE
// RUN: %{bind} | tensor-opt --txplan-bufferize --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=txplan.assemble

!t = tensor<?x8xf32>
!row = tensor<8xf32>

// One copy of x, into the caller's result, and then the updates there.
// CHECK-LABEL: func.func @chain(
// CHECK: txplan.assemble overwrites %arg2
// CHECK-NEXT: piece(%arg0 :
// CHECK-COUNT-3: txplan.assemble %arg2
func.func @chain(%x: !t, %v: !row) -> !t {
  %0 = tx.set_value %v into %x[0] : !row into !t
  %1 = tx.set_value %v into %0[1] : !row into !t
  %2 = tx.set_value %v into %1[2] : !row into !t
  return %2 : !t
}

// CHECK-LABEL: func.func @chain_in_place(
// CHECK: txplan.assemble %arg0
// CHECK: scf.for
// CHECK: scf.if
// CHECK: txplan.assemble %arg0
func.func @chain_in_place(%x: !t {tx.in_place = 0}, %v: !row, %n: index, %c: i1) -> !t {
  %c1 = arith.constant 1 : index
  %0 = tx.set_value %v into %x[0] : !row into !t
  %1 = scf.for %i = %c1 to %n step %c1 iter_args(%t = %0) -> !t {
    %2 = scf.if %c -> !t {
      %3 = tx.set_value %v into %t[%i] : !row into !t
      scf.yield %3 : !t
    } else {
      scf.yield %t : !t
    }
    scf.yield %2 : !t
  }
  return %1 : !t
}

// Both tensors are updated where the concat leaves them.
// CHECK-LABEL: func.func @concat_of_updates(
// CHECK: txplan.assemble overwrites %arg3
// CHECK-NEXT: piece(%arg0 :
// CHECK-NEXT: piece(%arg1 :
// CHECK-COUNT-2: txplan.assemble %arg3
func.func @concat_of_updates(%a: !t, %b: !t, %v: !row) -> !t {
  %0 = tx.set_value %v into %a[0] : !row into !t
  %1 = tx.set_value %v into %b[-1] : !row into !t
  %r = tx.concat axis(0) %0, %1 : (!t, !t) -> !t
  return %r : !t
}

// PLACE-LABEL: func.func @placeless(
// PLACE: bufferization.alloc_tensor() {memory_space = #txplan.memory<host>} : tensor<2x8xf8E5M2>
// CHECK-LABEL: func.func @placeless(
// CHECK: %[[TEMPORARY:.*]] = memref.alloc() : memref<2x8xf8E5M2, #txplan.memory<host>>
// CHECK: txplan.assemble %[[TEMPORARY]]
// CHECK: txplan.assemble overwrites %arg1 : memref<8xf8E5M2, #txplan.memory<device>>
func.func @placeless(%v: tensor<8xf8E5M2> {tx.device = "cpu"}) -> tensor<8xf8E5M2> {
  %x = tensor.empty() : tensor<2x8xf8E5M2>
  %0 = tx.set_value %v into %x[1] : tensor<8xf8E5M2> into tensor<2x8xf8E5M2>
  %1 = tensor.extract_slice %0[1, 0] [1, 8] [1, 1] : tensor<2x8xf8E5M2> to tensor<8xf8E5M2>
  return %1 : tensor<8xf8E5M2>
}
