// A decoding loop that writes each step's key into a cache. The cache is marked
// tx.in_place, so a step costs one row, however large the cache is.
//
//   ./dev run examples/decode_loop.mlir --input='dense<0.0> : tensor<4x2xf32>' --input=3

// Input: dense<0.0> : tensor<4x2xf32>
// Input: 3
func.func @main(%cache: tensor<?x2xf32> {tx.in_place = 0}, %steps: index) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant dense<[1.0, 3.0]> : tensor<2xf32>
  %filled, %last = scf.for %step = %c0 to %steps step %c1 iter_args(%keys = %cache, %key = %first)
      -> (tensor<?x2xf32>, tensor<2xf32>) {
    %updated = tx.set_value %key into %keys[%step] : tensor<2xf32> into tensor<?x2xf32>
    // Doubling stands in for the model.
    %next = arith.addf %key, %key : tensor<2xf32>
    scf.yield %updated, %next : tensor<?x2xf32>, tensor<2xf32>
  }
  return %filled : tensor<?x2xf32>
}
// Result: dense<[[1.0, 3.0], [2.0, 6.0], [4.0, 12.0], [0.0, 0.0]]> : tensor<4x2xf32>
