// Loading the dialect changes nothing that is not ours. Our own pass may.
// RUN: tensor-opt %s --canonicalize | FileCheck %s --check-prefix=KEPT --implicit-check-not=tx.
// RUN: tensor-opt %s --convert-tx-to-linalg --canonicalize | FileCheck %s --check-prefix=KEPT --implicit-check-not=tx.
// RUN: tensor-opt %s --tx-canonicalize-zero-size | FileCheck %s --check-prefix=ASKED

// This loads the dialect.
func.func @folds(%x: tensor<2xf32>) -> tensor<2xf32> {
  %r = tx.concat axis(0) %x : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// KEPT-LABEL: @undecided
// KEPT-NEXT: arith.addf
// ASKED-LABEL: @undecided
// ASKED: tx.require
func.func @undecided(%a: tensor<0x?xf32>, %b: tensor<0x?xf32>) -> tensor<0x?xf32> {
  %r = arith.addf %a, %b : tensor<0x?xf32>
  return %r : tensor<0x?xf32>
}

// KEPT-LABEL: @structured
// KEPT-NEXT: math.cos
// ASKED-LABEL: @structured
// ASKED-NOT: {{math|linalg}}.
// ASKED: return
func.func @structured(%x: tensor<?x0xf32>, %out: tensor<0x?xf32>) -> tensor<0x?xf32> {
  %cos = math.cos %x : tensor<?x0xf32>
  %r = linalg.transpose ins(%cos : tensor<?x0xf32>) outs(%out : tensor<0x?xf32>) permutation = [1, 0]
  return %r : tensor<0x?xf32>
}
