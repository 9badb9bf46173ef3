// DEFINE: %{run} = %run %s --input='dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>'
// RUN: %{run} --entry=one_reversed --input='dense<[9, 8, 7, 6, 5, 4, 3, 2]> : tensor<8xi32>' \
// RUN:   --input='dense<0> : tensor<16xi32>' | FileCheck %s --check-prefix=REVERSED
// RUN: %{run} --entry=counted_values --input='dense<[7, 0, 7]> : tensor<3xi32>' \
// RUN:   | FileCheck %s --check-prefix=COUNTED

!half = tensor<8xi32>
!whole = tensor<16xi32>
!few = tensor<3xi32>

// Both pieces have one formula, and so one kernel, but only one runs backward.
// REVERSED: dense<[2, 4, 6, 8, 10, 12, 14, 16, 4, 6, 8, 10, 12, 14, 16, 18]>
func.func @one_reversed(%a: !half, %b: !half, %x: !whole {tx.in_place = 0}) -> !whole {
  %low = arith.addi %a, %a : !half
  %high = arith.addi %b, %b : !half
  %0 = tx.set_value %low into %x[0:8] : !half into !whole
  %1 = tx.set_value %high into %0[15:7:-1] : !half into !whole
  return %1 : !whole
}

// COUNTED: dense<[2, 2, 3, 4, 5, 6, 7, 10]>
func.func @counted_values(%x: !half, %indices: !few) -> !half {
  %empty = tensor.empty() : !few
  %values = linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]}
      outs(%empty : !few) {
  ^bb0(%unused: i32):
    %position = linalg.index 0 : index
    %value = arith.index_cast %position : index to i32
    linalg.yield %value : i32
  } -> !few
  %r = tx.put_along_axis axis(0) reduce(add) %x, %indices, %values : (!half, !few, !few) -> !half
  return %r : !half
}
