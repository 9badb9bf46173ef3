// REQUIRES: target-cpu
// RUN: %run %s --statistics --max-threads=4 --output=%t.npy --input='dense<1> : tensor<100x100xi32>' 2>&1 \
// RUN:   | FileCheck %s -DTHREADED=0
// RUN: %run %s --statistics --max-threads=4 --output=%t.npy --input='dense<1> : tensor<1000x1000xi32>' 2>&1 \
// RUN:   | FileCheck %s -DTHREADED=1

// CHECK: kernels: 1
// CHECK: threaded kernels: [[THREADED]]
func.func @main(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tx.concat axis(1) %x, %x : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
