// RUN: split-file %s %t
// DEFINE: %{ptx} = --tx-lower-to-cuda=ptx-file=- -o /dev/null
// RUN: tensor-opt %t/append.mlir %{ptx} | FileCheck %s --check-prefix=WIDE --implicit-check-not=.local
// RUN: tensor-opt %t/row.mlir %{ptx} | FileCheck %s --check-prefix=WIDE --implicit-check-not=.local
// RUN: tensor-opt %t/append.mlir --tx-lower-to-gpu | FileCheck %s --check-prefix=ONE --implicit-check-not=gpu.launch_func
// RUN: tensor-opt %t/shared.mlir --tx-lower-to-gpu | FileCheck %s --check-prefix=SHARED --implicit-check-not=gpu.func --implicit-check-not=gpu.launch_func
// RUN: tensor-opt %t/row.mlir --tx-lower-to-cuda=chip=sm_90 | FileCheck %s --check-prefix=CHIP
// RUN: %fails tensor-opt %t/row.mlir --tx-lower-to-cuda=chip=sm_91 | FileCheck %s --check-prefix=UNKNOWN

// The table must be passed by value, and not as a pointer.
// WIDE: .target sm_80
// WIDE: .param .align 8 .b8 txKernel_gpu_assemble_rows_param_0[{{[0-9]+}}]
// WIDE: ld.global.v4.b32
// WIDE: st.global.v4.b32

// ONE: gpu.launch_func
// ONE: gpu.module

// Updates of separate slices share a launch.
// SHARED: gpu.launch_func @txKernels::@txKernel_gpu_assemble_rows blocks
// SHARED: gpu.func @txKernel_gpu_assemble_rows

// CHIP: .target sm_90
// UNKNOWN: error: unknown chip 'sm_91': expected sm_75, sm_80

//--- append.mlir
func.func @main(%a: tensor<2x233x8x96xf16>, %b: tensor<2x1x8x96xf16>) -> tensor<2x234x8x96xf16> {
  %r = tx.concat axis(1) %a, %b : (tensor<2x233x8x96xf16>, tensor<2x1x8x96xf16>) -> tensor<2x234x8x96xf16>
  return %r : tensor<2x234x8x96xf16>
}

//--- row.mlir
!t = tensor<2x8x128x64xf16>
func.func @main(%x: !t {tx.in_place = 0}, %v: tensor<8x64xf16>) -> !t {
  %r = tx.set_value %v into %x[1, :, 98] : tensor<8x64xf16> into !t
  return %r : !t
}

//--- shared.mlir
!t = tensor<4x5x6x8xf32>
func.func @main(%x: !t {tx.in_place = 0}, %v: tensor<5x6x8xf32>) -> !t {
  %0 = tx.set_value %v into %x[1] : tensor<5x6x8xf32> into !t
  %1 = tx.set_value %v into %0[3] : tensor<5x6x8xf32> into !t
  return %1 : !t
}
