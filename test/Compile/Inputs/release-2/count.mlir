// With its generic form, its bytecode and its library for cuda-emulated on x86-64, this is from the last
// release of ABI version 2. Never regenerate them.
func.func @count(%bins: tensor<?xi32> {tx.in_place = 0}, %indices: tensor<?xi64>) -> tensor<?xi32> {
  %one = arith.constant dense<1> : tensor<i32>
  %r = tx.put_along_axis axis(0) reduce(add) %bins, %indices, %one
      : (tensor<?xi32>, tensor<?xi64>, tensor<i32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
