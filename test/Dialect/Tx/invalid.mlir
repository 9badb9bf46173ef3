// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{input 1 has another element type than input 0 (C1)}}
  tx.concat axis(0) %a, %b : (tensor<2xf32>, tensor<2xf16>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @+1 {{input 1 has rank 2, but input 0 has 1 (C1)}}
  tx.concat axis(0) %a, %b : (tensor<2xf32>, tensor<1x2xf32>) -> tensor<4xf32>
  return
}
// -----
// expected-error @+1 {{takes 1 to 16384 inputs, but has 0 (C1)}}
tx.concat axis(0) : () -> tensor<0xf32>
// -----
func.func @f(%a: tensor<f32>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0 (C2)}}
  tx.concat axis(0) %a : (tensor<f32>) -> tensor<f32>
  return
}
// -----
func.func @f(%a: tensor<2x?xf32>, %b: tensor<2x3xf32>, %c: tensor<0x4xf32>) {
  // expected-error @+1 {{input 2 has extent 4 in dimension 1, but the inputs before it have 3 (C3)}}
  tx.concat axis(0) %a, %b, %c : (tensor<2x?xf32>, tensor<2x3xf32>, tensor<0x4xf32>) -> tensor<4x?xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{result 0 has extent 4 in dimension 0, but its type says 5}}
  tx.concat axis(0) %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{gives elements of type 'f32'}}
  tx.concat axis(0) %a : (tensor<2xf32>) -> tensor<2xf64>
  return
}
// -----
func.func @f(%a: tensor<2xsi16>) {
  // expected-error @+1 {{operand #0 must be variadic of ranked tensor of i1, i8, i16}}
  tx.concat axis(0) %a : (tensor<2xsi16>) -> tensor<2xsi16>
  return
}
// -----
func.func @f(%a: tensor<4294967296x4294967296xi8>) {
  // expected-error @+1 {{shape 4294967296x4294967296 overflows the limit of 2^62 bytes}}
  tx.concat axis(0) %a : (tensor<4294967296x4294967296xi8>) -> tensor<?x?xi8>
  return
}
// -----
!deep = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi8>
func.func @f(%a: !deep) {
  // expected-error @+1 {{rank 17 is above the limit of 16}}
  tx.concat axis(0) %a : (!deep) -> !deep
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{has 1 results, but needs 2 (C1)}}
  tx.split axis(0) %a sizes [1, 1] : (tensor<2xf32>) -> tensor<1xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis -2 is out of range for rank 1 (C2)}}
  tx.split axis(-2) %a sizes [2] : (tensor<2xf32>) -> tensor<2xf32>
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{size -1 is negative (C3)}}
  tx.split axis(0) %a sizes [3, -1] : (tensor<2xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  return
}
// -----
func.func @f(%a: tensor<2xf32>, %n: index) {
  // expected-error @+1 {{sizes add up to 3, but the axis has extent 2 (C4)}}
  tx.split axis(0) %a sizes [%n, 3] : (tensor<2xf32>) -> (tensor<?xf32>, tensor<3xf32>)
  return
}
// -----
func.func @f(%v: tensor<f16>, %x: tensor<2xf32>) {
  // expected-error @+1 {{the value has another element type than the destination (C1)}}
  tx.set_value %v into %x[0] : tensor<f16> into tensor<2xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{has more than one '...' in its subscript (C2)}}
  tx.set_value %v into %x[..., ...] : tensor<f32> into tensor<2xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{names 2 dimensions of a destination of rank 1 (C2)}}
  tx.set_value %v into %x[0, :] : tensor<f32> into tensor<2xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{index -3 is out of range for dimension 0 of extent 2 (C3)}}
  tx.set_value %v into %x[-3] : tensor<f32> into tensor<2xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<?xf32>) {
  // expected-error @+1 {{the step of dimension 0 is 0 (C4)}}
  tx.set_value %v into %x[::0] : tensor<f32> into tensor<?xf32>
  return
}
// -----
func.func @f(%v: tensor<2xf32>, %x: tensor<?xf32>) {
  // expected-error @+1 {{extent 2 in dimension 0, which does not broadcast to the selected extent 0 (C5)}}
  tx.set_value %v into %x[5:5] : tensor<2xf32> into tensor<?xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{but found 'None'}}
  tx.set_value %v into %x[None] : tensor<f32> into tensor<2xf32>
  return
}
// -----
func.func @f(%v: tensor<f32>, %x: tensor<2xf32>) {
  // expected-error @+1 {{must fit in 64 bits}}
  tx.set_value %v into %x[:9223372036854775808] : tensor<f32> into tensor<2xf32>
  return
}
// -----
func.func @f(%x: tensor<2xf8E5M2>, %i: tensor<2xi32>) {
  // expected-error @+1 {{reduce(add) takes integers from 8 bits, f16, bf16, f32 and f64, and complex (C1)}}
  tx.put_along_axis axis(0) reduce(add) %x, %i, %x : (tensor<2xf8E5M2>, tensor<2xi32>, tensor<2xf8E5M2>) -> tensor<2xf8E5M2>
  return
}
// -----
func.func @f(%x: tensor<2xf32>, %i: tensor<0x2xi32>) {
  // expected-error @+1 {{the indices have rank 2, but the destination has rank 1 (C2)}}
  tx.put_along_axis axis(0) %x, %i, %x : (tensor<2xf32>, tensor<0x2xi32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
// -----
func.func @f(%x: tensor<2xf32>, %i: tensor<3xi32>) {
  // expected-error @+1 {{does not broadcast to the indices' 3 (C3)}}
  tx.put_along_axis axis(0) %x, %i, %x : (tensor<2xf32>, tensor<3xi32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
// -----
func.func @f(%x: tensor<2x2xf32>, %i: tensor<1x3xi32>, %v: tensor<f32>) {
  // expected-error @+1 {{the indices have extent 3 in dimension 1, more than the destination's 2 (C4)}}
  tx.put_along_axis axis(0) %x, %i, %v {broadcast = false} : (tensor<2x2xf32>, tensor<1x3xi32>, tensor<f32>) -> tensor<2x2xf32>
  return
}
// -----
func.func @f(%m: tensor<2xf32>) {
  // expected-error @+1 {{the input has rank 1, but needs 2 or more (C1)}}
  tx.matrix_rank %m : (tensor<2xf32>) -> tensor<i64>
  return
}
// -----
func.func @f(%m: tensor<2x2xf32>, %t: tensor<f32>) {
  // expected-error @+1 {{tol excludes atol and rtol (C2)}}
  tx.matrix_rank %m tol(%t) rtol(%t) : (tensor<2x2xf32>, tensor<f32>, tensor<f32>) -> tensor<i64>
  return
}
// -----
func.func @f(%m: tensor<3x0x2xf32>, %t: tensor<2xf32>) {
  // expected-error @+1 {{a tolerance's extent 2 does not broadcast with the batch's 3 (C3)}}
  tx.matrix_rank %m tol(%t) : (tensor<3x0x2xf32>, tensor<2xf32>) -> tensor<3xi64>
  return
}
// -----
func.func @f(%m: tensor<3x2xf32>) {
  // expected-error @+1 {{hermitian needs square matrices, but has 3x2 (C4)}}
  tx.matrix_rank %m {hermitian} : (tensor<3x2xf32>) -> tensor<i64>
  return
}
// -----
func.func @f(%m: tensor<2x2xf32>) {
  // expected-error @+1 {{has no attribute "hermitain"}}
  tx.matrix_rank %m {hermitain} : (tensor<2x2xf32>) -> tensor<i64>
  return
}
// -----
// expected-error @+1 {{must be the number of one of the 1 results}}
func.func private @f(tensor<2xf32> {tx.in_place = 1}) -> tensor<2xf32>
// -----
// expected-error @+1 {{cannot hold 'tensor<3xf32>' in the memory of 'tensor<2xf32>'}}
func.func private @f(tensor<2xf32> {tx.in_place = 0}) -> tensor<3xf32>
// -----
// expected-error @+1 {{names the same result as argument 0}}
func.func private @f(tensor<2xf32> {tx.in_place = 0}, tensor<2xf32> {tx.in_place = 0}) -> tensor<2xf32>
// -----
// expected-error @+1 {{must be "cpu" or "cuda"}}
func.func private @f() -> (tensor<2xf32> {tx.device = "gpu"})
// -----
// expected-error @+1 {{"tx.inplace" is unknown here}}
func.func private @f(tensor<2xf32> {tx.inplace = 0}) -> tensor<2xf32>
