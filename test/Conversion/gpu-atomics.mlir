// DEFINE: %{type} =
// DEFINE: %{reduce} =
// DEFINE: %{chip} = sm_80
// DEFINE: %{check} = sed 's/TYPE/%{type}/; s/REDUCE/%{reduce}/' %s \
// DEFINE:   | tensor-opt --tx-lower-to-cuda='chip=%{chip} ptx-file=-' -o /dev/null | FileCheck %s --implicit-check-not=.sys

// CHECK: {{atom|red}}{{.*}}.global.[[INSTRUCTION]]

// REDEFINE: %{reduce} = add
// REDEFINE: %{type} = f32
// RUN: %{check} -DINSTRUCTION=add.f32
// REDEFINE: %{type} = f64
// RUN: %{check} -DINSTRUCTION=add.f64
// REDEFINE: %{type} = i64
// RUN: %{check} -DINSTRUCTION=add.u64
// These accumulate in f32.
// REDEFINE: %{chip} = sm_90
// REDEFINE: %{type} = f16
// RUN: %{check} -DINSTRUCTION=add.f32 --implicit-check-not=add.noftz
// REDEFINE: %{type} = bf16
// RUN: %{check} -DINSTRUCTION=add.f32 --implicit-check-not=add.noftz
// REDEFINE: %{reduce} = amax
// REDEFINE: %{type} = i8
// RUN: %{check} -DINSTRUCTION=max.s32
// REDEFINE: %{type} = ui8
// RUN: %{check} -DINSTRUCTION=max.u32

!t = tensor<1000xTYPE>
!v = tensor<100xTYPE>
func.func @main(%x: !t {tx.in_place = 0}, %i: tensor<100xi32>, %v: !v) -> !t {
  %r = tx.put_along_axis axis(0) reduce(REDUCE) %x, %i, %v : (!t, tensor<100xi32>, !v) -> !t
  return %r : !t
}
