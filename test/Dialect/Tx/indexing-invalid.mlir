// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<2x9xf32>) {
  // expected-error @+1 {{gives elements of type 'f32', but its result type is}}
  tx.get_value %x[0] : tensor<2x9xf32> -> tensor<9xf16>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %m: tensor<2x9xi1>) {
  // expected-error @+1 {{names 3 dimensions of a source of rank 2 (C2)}}
  tx.get_value %x[at(%m : tensor<2x9xi1>), 0] : tensor<2x9xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>) {
  // expected-error @+1 {{index -3 is out of range for dimension 0 of extent 2 (C3)}}
  tx.get_value %x[-3] : tensor<2x9xf32> -> tensor<9xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>) {
  // expected-error @+1 {{the step of dimension 1 is 0 (C4)}}
  tx.get_value %x[0, ::0] : tensor<2x9xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %m: tensor<8xi1>) {
  // expected-error @+1 {{a mask has extent 8 for dimension 1 of extent 9 (C5)}}
  tx.get_value %x[0, at(%m : tensor<8xi1>)] : tensor<2x9xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<2xi8>, %j: tensor<3xi8>) {
  // expected-error @+1 {{an index tensor's extent 3 does not broadcast with 2 (C6)}}
  tx.get_value %x[at(%i : tensor<2xi8>), at(%j : tensor<3xi8>)] : tensor<2x9xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<4xi8>) {
  // expected-error @+1 {{result 0 has extent 4 in dimension 0, but its type says 2}}
  tx.get_value %x[newaxis, 0, newaxis, at(%i : tensor<4xi8>)] : tensor<2x9xf32> -> tensor<2x1x1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>) {
  // expected-error @+1 {{operand #1}}
  tx.get_value %x[at(%x : tensor<2x9xf32>)] : tensor<2x9xf32> -> tensor<2x9x9xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>) {
  // expected-error @+1 {{'out_of_range' failed to satisfy constraint}}
  tx.get_value %x[0] {out_of_range = "wrap"} : tensor<2x9xf32> -> tensor<9xf32>
  return
}

// -----

func.func @f(%m: tensor<2xi1>) {
  // expected-error @+1 {{reduce(add) takes integers from 8 bits, f16, bf16, f32 and f64, and complex (C1)}}
  tx.set_value reduce(add) %m into %m[:] : tensor<2xi1> into tensor<2xi1>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<4xi8>) {
  // expected-error @+1 {{the value has extent 2 in dimension 0, which does not broadcast to the selected extent 4 (C5)}}
  tx.set_value %x into %x[at(%i : tensor<4xi8>)] : tensor<2x9xf32> into tensor<2x9xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %m: tensor<3xi1>, %v: tensor<f32>) {
  // expected-error @+1 {{a mask has extent 3 for dimension 0 of extent 2 (C6)}}
  tx.set_value %v into %x[at(%m : tensor<3xi1>)] : tensor<f32> into tensor<2x9xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<2xi8>, %j: tensor<3xi8>, %v: tensor<f32>) {
  // expected-error @+1 {{(C7)}}
  tx.set_value %v into %x[at(%i : tensor<2xi8>), at(%j : tensor<3xi8>)] : tensor<f32> into tensor<2x9xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<2xi8>) {
  // expected-error @+1 {{the indices have rank 1, but the source has rank 2 (C2)}}
  tx.take_along_axis axis(0) %x, %i : (tensor<2x9xf32>, tensor<2xi8>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<3x4xi8>) {
  // expected-error @+1 {{does not broadcast with the source's 2 (C3)}}
  tx.take_along_axis axis(1) %x, %i : (tensor<2x9xf32>, tensor<3x4xi8>) -> tensor<3x4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x9xf32>, %i: tensor<3x4xi8>) {
  // expected-error @+1 {{more than the source's 2 (C4)}}
  tx.take_along_axis axis(1) %x, %i {broadcast = false} : (tensor<2x9xf32>, tensor<3x4xi8>) -> tensor<3x4xf32>
  return
}
