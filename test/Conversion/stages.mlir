// Each stage runs alone, on the printed output of the one before.

// DEFINE: %{plan} = tensor-opt %s --txplan-export-functions --convert-tx-to-txplan
// RUN: %{plan} --txplan-bind-results=device --txplan-place=device --txplan-bufferize \
// RUN:   | tensor-opt --convert-txplan-to-runtime | tee %t.runtime | FileCheck %s --check-prefix=RUNTIME
// RUN: tensor-opt %t.runtime --convert-txplan-to-gpu | tee %t.gpu | FileCheck %s --check-prefix=GPU
// RUN: tensor-opt %t.gpu --txplan-emit-entry-points=target=cuda | tee %t.entry | FileCheck %s --check-prefix=ENTRY \
// RUN:   --implicit-check-not=tx.require --implicit-check-not=txplan.
// RUN: tensor-opt %t.entry --tx-convert-kernels-to-nvvm | tee %t.nvvm | FileCheck %s --check-prefix=NVVM
// RUN: tensor-opt %t.nvvm --tx-emulate-kernels | FileCheck %s --check-prefix=EMULATED --implicit-check-not=nvvm.
// RUN: tensor-opt %t.nvvm --tx-embed-ptx | tee %t.ptx | FileCheck %s --check-prefix=PTX --implicit-check-not=' gpu.'
// RUN: tensor-opt %t.ptx --tx-convert-host-to-llvm | FileCheck %s --check-prefix=LLVM --implicit-check-not=arith.

// RUN: %{plan} --txplan-bind-results --txplan-place --txplan-bufferize --convert-txplan-to-runtime \
// RUN:   | tensor-opt --convert-txplan-to-cpu | FileCheck %s --check-prefix=CPU

// A stage that runs too early says so.
// RUN: %fails %{plan} --convert-txplan-to-cpu | FileCheck %s --check-prefix=EARLY
// RUN: %fails tensor-opt %s --tx-convert-host-to-llvm | FileCheck %s --check-prefix=LEFT

// RUNTIME: func.func private @txRun_main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32
// RUNTIME: llvm.call @txScratchAllocate(%arg0
// RUNTIME-NEXT: txplan.propagate
// RUNTIME: txplan.assemble
// RUNTIME: llvm.call @txMatrixRank(%arg0

// GPU: gpu.launch_func @txKernels::@txKernel_gpu_assemble_rows
// GPU: gpu.func @txKernel_gpu_assemble_rows(%arg0: !llvm.ptr {llvm.byval = {{.*}}}) kernel

// ENTRY: llvm.call @txFail
// ENTRY-NEXT: return
// ENTRY: llvm.mlir.global external constant @txModule

// NVVM: llvm.func @txKernel_gpu_assemble_rows(%arg0: !llvm.ptr {llvm.byval = {{.*}}, nvvm.grid_constant})
// EMULATED: llvm.call @txEmulatorAccess
// PTX: llvm.call @txLaunchKernelWithShared(
// PTX: .entry txKernel_gpu_assemble_rows
// LLVM: llvm.func internal @txRun_main

// CPU: llvm.call @txParallelFor
// CPU: func.func private @txKernel_cpu_assemble_rows
// CPU: llvm.store {{.*}} : vector<32xi8>

// EARLY: error: 'txplan.assemble' op needs --convert-txplan-to-runtime first
// LEFT: error: 'tx.concat' op cannot be lowered to the LLVM dialect
func.func @main(%a: tensor<?x8xf32>, %b: tensor<?x8xf32>) -> tensor<i64> {
  %wide = tx.concat axis(1) %a, %b : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x16xf32>
  %r = tx.matrix_rank %wide : (tensor<?x16xf32>) -> tensor<i64>
  return %r : tensor<i64>
}
