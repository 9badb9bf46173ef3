// RUN: tensor-opt %s --split-input-file --verify-diagnostics --txplan-export-functions

func.func @f(%x: tensor<4xf32>) -> tensor<?xf32> {
  %m = arith.cmpf ord, %x, %x : tensor<4xf32>
  // expected-error @+1 {{a mask whose count decides an extent must be an argument of the function}}
  %r = tx.get_value %x[at(%m : tensor<4xi1>)] : tensor<4xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

func.func @f(%x: tensor<4xf32>, %t: tensor<i64>) -> tensor<?xf32> {
  %e = tensor.extract %t[] : tensor<i64>
  %n = arith.index_cast %e : i64 to index
  // expected-error @+1 {{a number read from a tensor can only be a subscript's index, or the offset of a slice}}
  %r = tx.get_value %x[:%n] : tensor<4xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

func.func @f(%x: tensor<4xf32>, %i: index) -> f32 {
  %r = tensor.extract %x[%i] : tensor<4xf32>
  // expected-error @+1 {{a number read from a tensor can only be}}
  return %r : f32
}
