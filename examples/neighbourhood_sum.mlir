// One step of a graph neural network: each node sums the messages on its
// incoming edges. The one index of an edge broadcasts over its features.
//
//   ./dev run examples/neighbourhood_sum.mlir

func.func @aggregate(%targets: tensor<5x1xi64>, %messages: tensor<5x2xf32>) -> tensor<4x2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x2xf32>
  %sums = tx.put_along_axis axis(0) reduce(add) %zeros, %targets, %messages
      : (tensor<4x2xf32>, tensor<5x1xi64>, tensor<5x2xf32>) -> tensor<4x2xf32>
  return %sums : tensor<4x2xf32>
}

// Node 2 has no incoming edge.
func.func @main() -> tensor<4x2xf32> {
  %targets = arith.constant dense<[[0], [1], [0], [3], [0]]> : tensor<5x1xi64>
  %messages = arith.constant
      dense<[[1.0, 10.0], [2.0, 20.0], [3.0, 30.0], [4.0, 40.0], [5.0, 50.0]]> : tensor<5x2xf32>
  %sums = call @aggregate(%targets, %messages)
      : (tensor<5x1xi64>, tensor<5x2xf32>) -> tensor<4x2xf32>
  return %sums : tensor<4x2xf32>
}
// Result: dense<[[9.0, 90.0], [2.0, 20.0], [0.0, 0.0], [4.0, 40.0]]> : tensor<4x2xf32>
