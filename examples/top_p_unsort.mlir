// Top-p sampling sorts each row of probabilities and cuts off the tail. This
// clears that tail, and puts the rest back in vocabulary order.
//
//   ./dev run examples/top_p_unsort.mlir

func.func @unsort(%sorted: tensor<?x?xf32>, %order: tensor<?x?xi64>, %keep: index)
    -> tensor<?x?xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %kept = tx.set_value %zero into %sorted[:, %keep:] : tensor<f32> into tensor<?x?xf32>
  // Each row of %order is a permutation, so no slot is hit twice.
  %unsorted = tx.put_along_axis axis(-1) %sorted, %order, %kept {unique_indices}
      : (tensor<?x?xf32>, tensor<?x?xi64>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %unsorted : tensor<?x?xf32>
}

func.func @main() -> tensor<?x?xf32> {
  %sorted = arith.constant dense<[[0.5, 0.3, 0.15, 0.05], [0.6, 0.2, 0.1, 0.1]]> : tensor<2x4xf32>
  %order = arith.constant dense<[[2, 0, 3, 1], [1, 3, 0, 2]]> : tensor<2x4xi64>
  %keep = arith.constant 2 : index
  %anySorted = tensor.cast %sorted : tensor<2x4xf32> to tensor<?x?xf32>
  %anyOrder = tensor.cast %order : tensor<2x4xi64> to tensor<?x?xi64>
  %result = call @unsort(%anySorted, %anyOrder, %keep)
      : (tensor<?x?xf32>, tensor<?x?xi64>, index) -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
// Result: dense<[[0.3, 0.0, 0.5, 0.0], [0.0, 0.6, 0.0, 0.2]]> : tensor<2x4xf32>
