// With its generic form, its bytecode and its library for the CPU on x86-64, this is from the last
// release whose set_value took no tensor in its subscript. Never regenerate them.
func.func @update(%x: tensor<?xi32> {tx.in_place = 0}, %from: index) -> tensor<?xi32> {
  %seven = arith.constant dense<7> : tensor<i32>
  %r = tx.set_value %seven into %x[newaxis, %from::-2] : tensor<i32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
