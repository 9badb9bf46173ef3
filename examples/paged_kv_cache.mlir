// A paged cache of [pages, heads, tokens in a page, head size]. Each sequence
// writes one token's keys, and then reads its pages back in order. Positions
// stay on the device, so a CUDA graph can capture the step.
//
//   ./dev run examples/paged_kv_cache.mlir

!cache = tensor<4x1x2x2xf16>
!keys = tensor<2x1x2xf16>
!table = tensor<2x2xi32>
!pages = tensor<2x2x1x2x2xf16>

// `table` lists the pages of each sequence, padded with -1.
func.func @step(%cache: !cache {tx.in_place = 0}, %keys: !keys, %table: !table,
                %positions: tensor<2xi32>) -> (!cache, !pages) {
  %pageSize = arith.constant dense<2> : tensor<2xi32>
  %sequences = arith.constant dense<[0, 1]> : tensor<2xi32>
  %numbers = arith.divui %positions, %pageSize : tensor<2xi32>
  %offsets = arith.remui %positions, %pageSize : tensor<2xi32>
  // None of these indices is ever stored: the update computes them.
  %blocks = tx.get_value %table[at(%sequences : tensor<2xi32>), at(%numbers : tensor<2xi32>)]
      : !table -> tensor<2xi32>
  %updated = tx.set_value %keys into %cache[at(%blocks : tensor<2xi32>), :, at(%offsets : tensor<2xi32>)]
      {unique_indices} : !keys into !cache
  %pages = tx.get_value %updated[at(%table : !table)] {out_of_range = "skip"} : !cache -> !pages
  return %updated, %pages : !cache, !pages
}

func.func @main() -> tensor<2x2x2xf16> {
  %cache = arith.constant dense<1.0> : !cache
  %keys = arith.constant dense<[[[2.0, 3.0]], [[4.0, 5.0]]]> : !keys
  %table = arith.constant dense<[[3, 0], [1, -1]]> : !table
  %positions = arith.constant dense<[2, 1]> : tensor<2xi32>
  %r:2 = call @step(%cache, %keys, %table, %positions)
      : (!cache, !keys, !table, tensor<2xi32>) -> (!cache, !pages)
  %firsts = tx.get_value %r#1[:, :, 0, :, 0] : !pages -> tensor<2x2x2xf16>
  return %firsts : tensor<2x2x2xf16>
}

// Result: dense<[[[1.0, 1.0], [2.0, 1.0]], [[1.0, 4.0], [0.0, 0.0]]]> : tensor<2x2x2xf16>
