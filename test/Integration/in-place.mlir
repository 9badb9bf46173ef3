// A value that overlaps its destination is copied first, and only the value is.
// RUN: %run %s --entry=shift --statistics --input='dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>' > %t 2> %t.statistics
// RUN: FileCheck %s --check-prefix=SHIFT < %t
// RUN: %if !target-reference %{ grep 'peak scratch bytes: 12$' %t.statistics %}
// SHIFT: dense<[1, 1, 2, 3, 5, 6]>
func.func @shift(%x: tensor<?xi32> {tx.in_place = 0}) -> tensor<?xi32> {
  %head = tensor.extract_slice %x[0] [3] [1] : tensor<?xi32> to tensor<3xi32>
  %r = tx.set_value %head into %x[1:4] : tensor<3xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}

// RUN: %run %s --entry=reverse --input='dense<[1, 2, 3]> : tensor<3xi32>' | FileCheck %s --check-prefix=REVERSE
// REVERSE: dense<[3, 2, 1]>
// REVERSE: dense<[1, 2, 3]>
func.func @reverse(%x: tensor<?xi32> {tx.in_place = 0}) -> (tensor<?xi32>, tensor<?xi32>) {
  %r = tx.set_value %x into %x[::-1] : tensor<?xi32> into tensor<?xi32>
  return %r, %x : tensor<?xi32>, tensor<?xi32>
}

// RUN: %run %s --entry=swap --input='dense<1>' --input='dense<2>' | FileCheck %s --check-prefix=SWAP
// SWAP: dense<[2, 2]>
// SWAP: dense<[1, 1]>
func.func @swap(%a: tensor<2xi8> {tx.in_place = 0}, %b: tensor<2xi8> {tx.in_place = 1})
    -> (tensor<2xi8>, tensor<2xi8>) {
  return %b, %a : tensor<2xi8>, tensor<2xi8>
}

// The in-place result is computed in the other result's memory, and must be saved from there.
// RUN: %run %s --entry=both --input='dense<1>' --input='dense<2>' | FileCheck %s --check-prefix=BOTH
// BOTH: dense<[2, 1, 1]>
// BOTH: dense<[2, 2, 1]>
func.func @both(%x: tensor<3xi8> {tx.in_place = 1}, %s: tensor<i8>) -> (tensor<?xi8>, tensor<3xi8>) {
  %first = tx.set_value %s into %x[0] : tensor<i8> into tensor<3xi8>
  %any = tensor.cast %first : tensor<3xi8> to tensor<?xi8>
  %second = tx.set_value %s into %first[1] : tensor<i8> into tensor<3xi8>
  return %any, %second : tensor<?xi8>, tensor<3xi8>
}

// RUN: %run %s --entry=scale --statistics --input='dense<[1.0, 3.0]> : tensor<2xf32>' > %t 2> %t.statistics
// RUN: FileCheck %s --check-prefix=SCALE < %t
// RUN: %if !target-reference %{ grep 'scratch allocations: 0' %t.statistics %}
// SCALE: dense<[1.0, 9.0]>
func.func @scale(%x: tensor<?xf32> {tx.in_place = 0}) -> tensor<?xf32> {
  %r = arith.mulf %x, %x : tensor<?xf32>
  return %r : tensor<?xf32>
}

// RUN: %fails %run %s --entry=longer --input='dense<1> : tensor<2xi8>' | FileCheck %s --check-prefix=LONGER
// LONGER: error: result 0 {{.*}}4{{.*}} must fit in place of argument 0
func.func @longer(%x: tensor<?xi8> {tx.in_place = 0}) -> tensor<?xi8> {
  %r = tx.concat axis(0) %x, %x : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// A million updates, with a temporary in each, need no more memory or stack than one.
// RUN: %if !target-reference %{ (ulimit -s 1024; %run %s --entry=count --statistics --input='dense<0>' --input=1000000 > %t 2> %t.statistics) %}
// RUN: %if !target-reference %{ FileCheck %s --check-prefix=COUNT < %t && grep 'peak scratch bytes: 8$' %t.statistics %}
// COUNT: dense<[1000000, 0, 0]>
func.func @count(%x: tensor<3xi64> {tx.in_place = 0}, %n: index) -> tensor<3xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant dense<1> : tensor<1xi64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<3xi64> {
    %old = tensor.extract_slice %t[0] [1] [1] : tensor<3xi64> to tensor<1xi64>
    %new = arith.addi %old, %one : tensor<1xi64>
    %set = tx.set_value %new into %t[:1] : tensor<1xi64> into tensor<3xi64>
    scf.yield %set : tensor<3xi64>
  }
  return %r : tensor<3xi64>
}
