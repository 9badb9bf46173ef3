// RUN: tensor-run %s --input='dense<1.0> : tensor<256xf32>' --benchmark | FileCheck %s
// CHECK:      compile time: {{[0-9.]+}} ms
// CHECK-NEXT: median run time: {{[0-9.]+}} us{{$}}
// CHECK-NEXT: bandwidth: {{[0-9.]+}} GB/s, for 3072 bytes
// CHECK-NOT:  dense

// RUN: tensor-run %s --input='dense<1.0> : tensor<4xf32>' --benchmark --target=cuda-emulated \
// RUN:   | FileCheck %s --check-prefix=EMULATED
// EMULATED: us (emulated, not a GPU's)

// RUN: %fails tensor-run %s --input='dense<1.0> : tensor<4xf32>' --benchmark --target=reference \
// RUN:   2>&1 | FileCheck %s --check-prefix=REFERENCE
// REFERENCE: error: --benchmark needs a target that compiles

func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = tx.concat axis(0) %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
