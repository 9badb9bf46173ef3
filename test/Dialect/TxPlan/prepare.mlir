// RUN: tensor-opt %s --tx-inline-calls | FileCheck %s --check-prefix=INLINE
// RUN: tensor-opt %s --tx-inline-calls --txplan-export-functions --tx-drop-guards | FileCheck %s

// INLINE-NOT: @join
// INLINE: tx.concat
// INLINE-NOT: @join
func.func private @join(%a: tensor<?x?xf32>, %b: tensor<0x?xf32>) -> tensor<?x?xf32> {
  %r = tx.concat axis(0) %a, %b : (tensor<?x?xf32>, tensor<0x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// The shape function has every guard and no tensor op, and the body has no guard.
// CHECK: func.func private @main.shapes({{.*}}) -> (index, index)
// CHECK-NOT: tx.concat
// CHECK: tx.require %arg2, "refused"
// CHECK: tx.require {{.*}}"concat: input {0} has extent
// CHECK: txplan.export "main" body(@main) shapes(@main.shapes) [{tx.strided}, {}, {}, {}]
// CHECK-NOT: tx.require
// CHECK: tx.concat
func.func @main(%a: tensor<?x?xf32> {tx.strided}, %b: tensor<0x?xf32>, %ok: i1) -> tensor<?x?xf32> {
  tx.require %ok, "refused"
  %r = call @join(%a, %b) : (tensor<?x?xf32>, tensor<0x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
