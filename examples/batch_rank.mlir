// The ranks of a batch of matrices, and of a batch whose matrices have no rows.
//
//   ./dev run examples/batch_rank.mlir

func.func @ranks(%matrices: tensor<?x?x3xf64>) -> tensor<?xi64> {
  %ranks = tx.matrix_rank %matrices : (tensor<?x?x3xf64>) -> tensor<?xi64>
  return %ranks : tensor<?xi64>
}

func.func @main() -> (tensor<?xi64>, tensor<?xi64>) {
  %batch = arith.constant dense<[
      [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
      [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]],
      [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]]> : tensor<3x3x3xf64>
  %empty = tensor.empty() : tensor<2x0x3xf64>
  %anyBatch = tensor.cast %batch : tensor<3x3x3xf64> to tensor<?x?x3xf64>
  %anyEmpty = tensor.cast %empty : tensor<2x0x3xf64> to tensor<?x?x3xf64>
  %full = call @ranks(%anyBatch) : (tensor<?x?x3xf64>) -> tensor<?xi64>
  %none = call @ranks(%anyEmpty) : (tensor<?x?x3xf64>) -> tensor<?xi64>
  return %full, %none : tensor<?xi64>, tensor<?xi64>
}
// Result: dense<[3, 2, 0]> : tensor<3xi64>
// Result: dense<[0, 0]> : tensor<2xi64>
