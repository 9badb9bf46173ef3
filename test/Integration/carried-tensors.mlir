// Each tensor that a loop carries is its own, and may be updated.
// DEFINE: %{call} = %run %s --input='dense<[5, 6, 7, 8]>' --input='dense<9>' --input=3
// RUN: %{call} --entry=twice | FileCheck %s --check-prefix=TWICE
// RUN: %{call} --entry=perhaps_twice | FileCheck %s --check-prefix=TWICE
// RUN: %{call} --entry=reset | FileCheck %s --check-prefix=RESET

!t = tensor<4xi32>
!half = tensor<2xi32>

// TWICE: dense<[5, 6, 9, 6]>
func.func @twice(%x: !t, %v: tensor<i32>, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (!t, !t) {
    %u = tx.set_value %v into %b[0] : tensor<i32> into !t
    %kept = tensor.extract_slice %a[0] [2] [1] : !t to !half
    %changed = tensor.extract_slice %u[0] [2] [1] : !t to !half
    %w = tx.concat axis(0) %kept, %changed : (!half, !half) -> !t
    scf.yield %w, %w : !t, !t
  }
  return %r#0 : !t
}

func.func @perhaps_twice(%x: !t, %v: tensor<i32>, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_late = arith.cmpi sgt, %n, %c1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (!t, !t) {
    %u = tx.set_value %v into %b[0] : tensor<i32> into !t
    %kept = tensor.extract_slice %a[0] [2] [1] : !t to !half
    %changed = tensor.extract_slice %u[0] [2] [1] : !t to !half
    %w = tx.concat axis(0) %kept, %changed : (!half, !half) -> !t
    %either = scf.if %is_late -> !t {
      scf.yield %w : !t
    } else {
      %other = tx.concat axis(0) %changed, %kept : (!half, !half) -> !t
      scf.yield %other : !t
    }
    scf.yield %w, %either : !t, !t
  }
  return %r#0 : !t
}

// The third trip would see what the second wrote into the constant.
// RESET: dense<[1, 2, 9, 4]>
func.func @reset(%x: !t, %v: tensor<i32>, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant dense<[1, 2, 3, 4]> : !t
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (!t, !t) {
    %u = tx.set_value %v into %b[%i] : tensor<i32> into !t
    scf.yield %u, %start : !t, !t
  }
  return %r#0 : !t
}
