// DEFINE: %{slice} = %run %s --entry=slice --input='dense<0> : tensor<6xi32>'
// RUN: %{slice} --input=1 --input=5 --input=2 | FileCheck %s --check-prefix=FORWARD
// RUN: %{slice} --input=-100 --input=100 --input=5 | FileCheck %s --check-prefix=CLAMPED
// RUN: %{slice} --input=-2 --input=-100 --input=-3 | FileCheck %s --check-prefix=BACKWARD
// RUN: %{slice} --input=4 --input=2 --input=1 | FileCheck %s --check-prefix=CROSSED
// RUN: %{slice} --input=9223372036854775807 --input=-9223372036854775808 --input=-9223372036854775808 \
// RUN:   | FileCheck %s --check-prefix=LEAST
// RUN: %{slice} --input=-9223372036854775808 --input=9223372036854775807 --input=9223372036854775807 \
// RUN:   | FileCheck %s --check-prefix=GREATEST
// RUN: %run %s --entry=literals --input='dense<0> : tensor<2x3xi32>' | FileCheck %s --check-prefix=LITERALS

// FORWARD: [0, 7, 0, 7, 0, 0]
// CLAMPED: [7, 0, 0, 0, 0, 7]
// BACKWARD: [0, 7, 0, 0, 7, 0]
// CROSSED: [0, 0, 0, 0, 0, 0]
// LEAST: [0, 0, 0, 0, 0, 7]
// GREATEST: [7, 0, 0, 0, 0, 0]
func.func @slice(%x: tensor<?xi32>, %start: index, %end: index, %step: index) -> tensor<?xi32> {
  %v = arith.constant dense<7> : tensor<i32>
  %r = tx.set_value %v into %x[%start:%end:%step] : tensor<i32> into tensor<?xi32>
  return %r : tensor<?xi32>
}

// LITERALS{LITERAL}: [[0, 0, 0], [0, 0, 7]]
func.func @literals(%x: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %v = arith.constant dense<7> : tensor<1x1x1x1xi32>
  %r = tx.set_value %v into %x[::-9223372036854775808, newaxis, ..., 2::9223372036854775807]
      : tensor<1x1x1x1xi32> into tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}
