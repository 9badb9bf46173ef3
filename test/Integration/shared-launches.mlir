// UNSUPPORTED: target-reference
// DEFINE: %{run} = %run %s --statistics --input='dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>'

// Each function is one kernel on a GPU, and has no temporary on any target.
// RUN: %{run} --entry=two_caches --input='dense<0> : tensor<2x2xi32>' 2>&1 | FileCheck %s --check-prefixes=CHECK,CACHES
// RUN: %{run} --entry=computed_values --input='dense<0> : tensor<2x2xi32>' 2>&1 | FileCheck %s --check-prefixes=CHECK,VALUES
// RUN: %{run} --entry=computed_halves 2>&1 | FileCheck %s --check-prefixes=CHECK,HALVES
// CHECK: {{^}}kernels: 1{{$}}
// CHECK: scratch allocations: 0

// The second update reads what the first writes, so they must not share.
// RUN: %{run} --entry=dependent --input='dense<0> : tensor<2x2xi32>' 2>&1 | FileCheck %s --check-prefix=DEPENDENT

!t = tensor<2x2xi32>
!row = tensor<2xi32>

// CACHES: dense<{{\[}}[7, 8], [3, 4]]>
// CACHES: dense<{{\[}}[0, 0], [7, 8]]>
func.func @two_caches(%k: !t {tx.in_place = 0}, %v: !t {tx.in_place = 1}) -> (!t, !t) {
  %new = arith.constant dense<[7, 8]> : !row
  %0 = tx.set_value %new into %k[0] : !row into !t
  %1 = tx.set_value %new into %v[1] : !row into !t
  return %0, %1 : !t, !t
}

// VALUES: dense<{{\[}}[0, 10], [0, 20]]>
func.func @computed_values(%v: !t, %x: !t {tx.in_place = 0}) -> !t {
  %i = arith.constant dense<[[1, -1]]> : tensor<1x2xi32>
  %empty = tensor.empty() : !t
  %turned = linalg.transpose ins(%v : !t) outs(%empty : !t) permutation = [1, 0]
  %squares = arith.muli %turned, %turned : !t
  %r = tx.put_along_axis axis(1) reduce(add) %x, %i, %squares {deterministic}
      : (!t, tensor<1x2xi32>, !t) -> !t
  return %r : !t
}

// HALVES: dense<{{\[}}[2, 4, 1, 4], [6, 8, 9, 16]]>
func.func @computed_halves(%x: !t) -> tensor<2x4xi32> {
  %sum = arith.addi %x, %x : !t
  %product = arith.muli %x, %x : !t
  %r = tx.concat axis(1) %sum, %product : (!t, !t) -> tensor<2x4xi32>
  return %r : tensor<2x4xi32>
}

// DEPENDENT: {{^}}kernels: 2{{$}}
// DEPENDENT: dense<{{\[}}[7, 8], [3, 4]]>
// DEPENDENT: dense<{{\[}}[7, 8], [3, 4]]>
func.func @dependent(%k: !t {tx.in_place = 0}, %v: !t {tx.in_place = 1}) -> (!t, !t) {
  %new = arith.constant dense<[7, 8]> : !row
  %0 = tx.set_value %new into %k[0] : !row into !t
  %1 = tx.set_value %0 into %v[...] : !t into !t
  return %0, %1 : !t, !t
}
