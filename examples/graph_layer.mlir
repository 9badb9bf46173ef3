// One step of message passing: x[target] += weight * x[source]. The gather and
// the product run inside the scatter, so nothing of edges times features is
// stored. Every edge reads the features as they were before the step.
//
//   ./dev run examples/graph_layer.mlir

!rows = tensor<?x2xf32>
!weights = tensor<?xf32>
!nodes = tensor<?xi64>

func.func @propagate(%x: !rows, %weight: !weights, %source: !nodes, %target: !nodes) -> !rows {
  %features = tx.get_value %x[at(%source : !nodes)] : !rows -> !rows
  %weights = linalg.broadcast ins(%weight : !weights) outs(%features : !rows) dimensions = [1]
  %messages = arith.mulf %weights, %features : !rows
  %next = tx.set_value reduce(add) %messages into %x[at(%target : !nodes)] : !rows into !rows
  return %next : !rows
}

// The edges are 0 -> 1, 2 -> 1 and 1 -> 0.
func.func @main() -> !rows {
  %features = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %strengths = arith.constant dense<[1.0, 0.5, -1.0]> : tensor<3xf32>
  %from = arith.constant dense<[0, 2, 1]> : tensor<3xi64>
  %to = arith.constant dense<[1, 1, 0]> : tensor<3xi64>
  %x = tensor.cast %features : tensor<3x2xf32> to !rows
  %weight = tensor.cast %strengths : tensor<3xf32> to !weights
  %source = tensor.cast %from : tensor<3xi64> to !nodes
  %target = tensor.cast %to : tensor<3xi64> to !nodes
  %next = call @propagate(%x, %weight, %source, %target) : (!rows, !weights, !nodes, !nodes) -> !rows
  return %next : !rows
}

// Result: dense<[[-2.0, -2.0], [6.5, 9.0], [5.0, 6.0]]> : tensor<3x2xf32>
