// Appends one token's keys to a cache of [batch, tokens, head size], whose
// length is known only at run time.
//
//   ./dev run examples/kv_cache_append.mlir

func.func @append(%cache: tensor<2x?x2xf16>, %key: tensor<2x1x2xf16>) -> tensor<2x?x2xf16> {
  %longer = tx.concat axis(1) %cache, %key
      : (tensor<2x?x2xf16>, tensor<2x1x2xf16>) -> tensor<2x?x2xf16>
  return %longer : tensor<2x?x2xf16>
}

// The cache starts empty, as it does before the first token.
func.func @main() -> tensor<2x?x2xf16> {
  %none = arith.constant 0 : index
  %empty = tensor.empty(%none) : tensor<2x?x2xf16>
  %first = arith.constant dense<[[[1.0, 2.0]], [[5.0, 6.0]]]> : tensor<2x1x2xf16>
  %second = arith.constant dense<[[[3.0, 4.0]], [[7.0, 8.0]]]> : tensor<2x1x2xf16>
  %one = call @append(%empty, %first)
      : (tensor<2x?x2xf16>, tensor<2x1x2xf16>) -> tensor<2x?x2xf16>
  %two = call @append(%one, %second)
      : (tensor<2x?x2xf16>, tensor<2x1x2xf16>) -> tensor<2x?x2xf16>
  return %two : tensor<2x?x2xf16>
}
// Result: dense<[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]> : tensor<2x2x2xf16>
