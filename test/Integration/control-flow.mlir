// RUN: %run %s --entry=grow --input=4 | FileCheck %s --check-prefix=GROW
// RUN: %run %s --entry=grow --input=0 | FileCheck %s --check-prefix=NO-TRIP
// GROW: dense<[0, 1, 1, 2, 2, 2, 3, 3, 3, 3]> : tensor<10xi32>
// GROW: 10 : index
// NO-TRIP: dense<> : tensor<0xi32>
func.func @grow(%n: index) -> (tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty(%c0) : tensor<?xi32>
  %all = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %empty) -> tensor<?xi32> {
    %value = arith.index_cast %i : index to i32
    %count = arith.addi %i, %c1 : index
    %run = tensor.splat %value[%count] : tensor<?xi32>
    %longer = func.call @append(%so_far, %run) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  %length = tensor.dim %all, %c0 : tensor<?xi32>
  return %all, %length : tensor<?xi32>, index
}

func.func private @append(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = tx.concat axis(0) %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Upstream's canonicalization would freeze this loop at its first shape, and turn the xori
// into invalid IR.
// RUN: %run %s --entry=from_static --input='dense<[1, 2]>' --input=2 | FileCheck %s --check-prefix=STATIC
// STATIC: dense<[1, 2, 0, 0, 0, 0, 0, 0]>
func.func @from_static(%x: tensor<2xi32>, %n: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = tensor.cast %x : tensor<2xi32> to tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %first) -> tensor<?xi32> {
    %zeros = arith.xori %t, %t : tensor<?xi32>
    %longer = func.call @append(%t, %zeros) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// An error in the branch that is not taken is no error.
// DEFINE: %{branch} = %run %s --entry=branch --input='dense<[1, 2]> : tensor<2xi32>'
// RUN: %{branch} --input=false --input=7 | FileCheck %s --check-prefix=ELSE
// RUN: %{branch} --input=true --input=1 | FileCheck %s --check-prefix=THEN
// RUN: %fails %{branch} --input=true --input=7 | FileCheck %s --check-prefix=BAD
// ELSE: dense<[1, 2, 1, 2]>
// THEN: dense<[1, 9]>
// BAD: index 7 is out of range
func.func @branch(%x: tensor<?xi32>, %update: i1, %i: index) -> tensor<?xi32> {
  %r = scf.if %update -> tensor<?xi32> {
    %v = arith.constant dense<9> : tensor<i32>
    %set = tx.set_value %v into %x[%i] : tensor<i32> into tensor<?xi32>
    scf.yield %set : tensor<?xi32>
  } else {
    %twice = func.call @append(%x, %x) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// Scalars of every kind pass in and out, and into kernels.
// RUN: %run %s --entry=scalars --input=1.5 --input='(1, -2)' --input=200 --input=-0.25 | FileCheck %s --check-prefix=SCALARS
// SCALARS: 3.0 : bf16
// SCALARS: dense<[(1.0, -2.0), (1.0, -2.0)]>
// SCALARS: dense<[200, 200]> : tensor<2xui8>
// SCALARS: dense<[-0.25]> : tensor<1xf8E5M2>
func.func @scalars(%a: bf16, %z: complex<f64>, %u: ui8, %q: f8E5M2)
    -> (bf16, tensor<2xcomplex<f64>>, tensor<2xui8>, tensor<1xf8E5M2>) {
  %sum = arith.addf %a, %a : bf16
  %e = tensor.empty() : tensor<2xcomplex<f64>>
  %zs = linalg.fill ins(%z : complex<f64>) outs(%e : tensor<2xcomplex<f64>>) -> tensor<2xcomplex<f64>>
  %us = tensor.splat %u : tensor<2xui8>
  %qs = tensor.splat %q : tensor<1xf8E5M2>
  return %sum, %zs, %us, %qs : bf16, tensor<2xcomplex<f64>>, tensor<2xui8>, tensor<1xf8E5M2>
}
