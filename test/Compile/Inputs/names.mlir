func.func @"a b*/\0A#error oops\\"() -> index {
  %r = arith.constant 1 : index
  return %r : index
} loc("\0A#error oops??/":1:1)
func.func private @helper() -> index {
  %r = arith.constant 2 : index
  return %r : index
}
func.func @"a-b"() -> index {
  %r = func.call @helper() : () -> index
  return %r : index
}
func.func @a_b() -> index {
  %r = arith.constant 3 : index
  return %r : index
}
func.func @module() -> index {
  %r = arith.constant 4 : index
  return %r : index
}
func.func @malloc() -> index {
  %r = arith.constant 5 : index
  return %r : index
}
