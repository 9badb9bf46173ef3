// RUN: tensor-opt %s --split-input-file --verify-diagnostics --tx-verify-supported

func.func @f(%x: tensor<2xf32>, %v: f32, %i: index) -> tensor<2xf32> {
  // expected-error @+1 {{'tensor.insert' op cannot be compiled}}
  %r = tensor.insert %v into %x[%i] : tensor<2xf32>
  return %r : tensor<2xf32>
}
// -----
// expected-error @+1 {{cannot compile a value of type 'tensor<*xf32>'}}
func.func @f(%x: tensor<*xf32>) {
  return
}
// -----
// expected-error @+1 {{cannot compile a recursive function}}
func.func @f() {
  call @f() : () -> ()
  return
}
// -----
// expected-error @+1 {{cannot compile a function without a body}}
func.func private @g()
func.func @f() {
  call @g() : () -> ()
  return
}
// -----
func.func @f(%x: tensor<2xf32>, %s: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{all its loops must be parallel}}
  %r = linalg.dot ins(%x, %x : tensor<2xf32>, tensor<2xf32>) outs(%s : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// -----
func.func @f(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{linear indexing maps}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 2)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<2xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
