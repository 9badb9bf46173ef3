!rows = tensor<?x?xf32>
!ids = tensor<?xi64>

func.func @layer(%out: !rows {tx.in_place = 0}, %x: !rows, %w: tensor<?xf32>, %source: !ids, %target: !ids) -> !rows {
  %rows = tx.get_value %x[at(%source : !ids)] : !rows -> !rows
  %weights = linalg.broadcast ins(%w : tensor<?xf32>) outs(%rows : !rows) dimensions = [1]
  %messages = arith.mulf %weights, %rows : !rows
  %r = tx.set_value reduce(add) %messages into %out[at(%target : !ids)] : !rows into !rows
  return %r : !rows
}

func.func @own_layer(%x: !rows {tx.in_place = 0}, %w: tensor<?xf32>, %source: !ids, %target: !ids) -> !rows {
  %r = call @layer(%x, %x, %w, %source, %target) : (!rows, !rows, tensor<?xf32>, !ids, !ids) -> !rows
  return %r : !rows
}

func.func @joined(%x: !rows, %i: !ids, %j: !ids) -> !rows {
  %sum = arith.addi %i, %j : !ids
  %first = tx.get_value %x[at(%sum : !ids), ::-1] : !rows -> !rows
  %second = tx.get_value %x[at(%j : !ids)] : !rows -> !rows
  %both = tx.concat axis(1) %first, %second : (!rows, !rows) -> !rows
  %r = arith.negf %both : !rows
  return %r : !rows
}

func.func @by_table(%x: !rows {tx.in_place = 0}, %table: !ids, %i: !ids, %v: !rows) -> !rows {
  %slots = tx.get_value %table[at(%i : !ids)] : !ids -> !ids
  %r = tx.set_value %v into %x[at(%slots : !ids)] {unique_indices} : !rows into !rows
  return %r : !rows
}

func.func @drop_nans(%x: !rows {tx.in_place = 0}) -> !rows {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %isNaN = arith.cmpf uno, %x, %x : !rows
  %r = tx.set_value %zero into %x[at(%isNaN : tensor<?x?xi1>)] : tensor<f32> into !rows
  return %r : !rows
}

func.func @decode(%cache: !rows {tx.in_place = 0}, %position: tensor<i64>, %key: tensor<?xf32>) -> !rows {
  %element = tensor.extract %position[] : tensor<i64>
  %at = arith.index_cast %element : i64 to index
  %r = tx.set_value %key into %cache[%at] : tensor<?xf32> into !rows
  return %r : !rows
}

func.func @host_table(%table: !rows {tx.device = "cpu"}, %i: !ids) -> !rows {
  %rows = tx.get_value %table[at(%i : !ids)] : !rows -> !rows
  return %rows : !rows
}

func.func @fill_row(%x: !rows {tx.in_place = 0}, %position: tensor<i64>, %mask: tensor<?xi1>) -> !rows {
  %element = tensor.extract %position[] : tensor<i64>
  %at = arith.index_cast %element : i64 to index
  %nine = arith.constant dense<9.0> : tensor<f32>
  %r = tx.set_value %nine into %x[%at, at(%mask : tensor<?xi1>)] : tensor<f32> into !rows
  return %r : !rows
}
