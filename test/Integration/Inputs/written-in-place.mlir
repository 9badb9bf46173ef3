!real = tensor<?x19xf32>
!complex = tensor<?x19xcomplex<f32>>

func.func @main(%x: !real, %y: !real, %z: !complex)
    -> (!complex, tensor<?x2x19xf32>, !real, tensor<19x?xcomplex<f32>>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !real

  %cos = math.cos %y : !real
  %sin = math.sin %y : !real
  %re = arith.mulf %x, %cos : !real
  %im = arith.mulf %x, %sin : !real
  %complex = tensor.empty(%rows) : !complex
  %polar = linalg.map ins(%re, %im : !real, !real) outs(%complex : !complex)
      (%a: f32, %b: f32, %unused: complex<f32>) {
    %c = complex.create %a, %b : complex<f32>
    linalg.yield %c : complex<f32>
  }

  %x3 = tensor.expand_shape %x [[0], [1, 2]] output_shape [%rows, 1, 19] : !real into tensor<?x1x19xf32>
  %y3 = tensor.expand_shape %y [[0], [1, 2]] output_shape [%rows, 1, 19] : !real into tensor<?x1x19xf32>
  %stack = tx.concat axis(1) %x3, %y3 : (tensor<?x1x19xf32>, tensor<?x1x19xf32>) -> tensor<?x2x19xf32>

  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %zeros = tensor.splat %zero[%rows] : !real
  %ones = tensor.splat %one[%rows] : !real
  %unit = math.copysign %ones, %x : !real
  %isZero = arith.cmpf oeq, %x, %zeros : !real
  %sign = arith.select %isZero, %zeros, %unit : tensor<?x19xi1>, !real

  %transposed = tensor.empty(%rows) : tensor<19x?xcomplex<f32>>
  %norm = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%z : !complex) outs(%transposed : tensor<19x?xcomplex<f32>>) {
  ^bb0(%a: complex<f32>, %unused: complex<f32>):
    %conjugate = complex.conj %a : complex<f32>
    %c = complex.mul %a, %conjugate : complex<f32>
    linalg.yield %c : complex<f32>
  } -> tensor<19x?xcomplex<f32>>

  %product = arith.mulf %x, %y : !real
  %flat = tensor.collapse_shape %product [[0, 1]] : !real into tensor<?xf32>
  return %polar, %stack, %sign, %norm, %flat
      : !complex, tensor<?x2x19xf32>, !real, tensor<19x?xcomplex<f32>>, tensor<?xf32>
}
