// RUN: tensor-opt %s --split-input-file --verify-diagnostics

func.func @f(%d: memref<4xf32>, %s: memref<4xf32>) {
  // expected-error @+1 {{expected linear maps}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xf32>) <sizes () -> (4) to (d0) -> (d0) from (d0) -> (d0 mod 2)>
  return
}

// -----

func.func @f(%d: memref<4xf32>, %s: memref<4xf32>) {
  // expected-error @+1 {{one dimension for each size}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xf32>) <sizes () -> (4, 1) to (d0) -> (d0) from (d0) -> (d0)>
  return
}

// -----

func.func @f(%d: memref<4xf32>, %s: memref<4xf32>) {
  // expected-error @+1 {{needs one map result for each dimension}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xf32>) <sizes () -> (4) to (d0) -> (d0, 0) from (d0) -> (d0)>
  return
}

// -----

func.func @f(%d: memref<4xf32>, %s: memref<4xf32>) {
  // expected-error @+1 {{operands or bodies that do not match its pieces}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xf32>) <sizes () -> (4) to (d0) -> (d0) from (d0) -> (d0) from (d0) -> (d0)>
  return
}

// -----

func.func @f(%d: memref<4xf32>, %s: memref<4xi32>) {
  // expected-error @+1 {{needs one source of 'f32' for a move}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xi32>) <sizes () -> (4) to (d0) -> (d0) from (d0) -> (d0)>
  return
}

// -----

func.func @f(%d: memref<4xf32>, %s: memref<4xf32>) {
  // expected-error @+1 {{needs a body from ('f32') to 'f32'}}
  txplan.assemble %d : memref<4xf32> piece(%s : memref<4xf32>) <sizes () -> (4) to (d0) -> (d0) from (d0) -> (d0)> {
  ^bb0(%a: f64):
    txplan.yield %a : f64
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf32>, %n: index) {
  // expected-error @+1 {{needs indices, and the axis and symbols of its piece}}
  txplan.scatter any axis(1) ins(%i, %v : memref<2xi64>, memref<2xf32>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf64>, %n: index) {
  // expected-error @+1 {{needs one source of 'f32' for a move}}
  txplan.scatter any axis(0) ins(%i, %v : memref<2xi64>, memref<2xf64>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf32>, %n: index) {
  // expected-error @+1 {{needs one map result for each dimension}}
  txplan.scatter any axis(0) ins(%i, %v : memref<2xi64>, memref<2xf32>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d0, d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf32>, %n: index) {
  // expected-error @+1 {{needs the identity of its combiner}}
  txplan.scatter any axis(0) ins(%i, %v : memref<2xi64>, memref<2xf32>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  } combiner {
  ^bb0(%a: f32, %b: f32):
    txplan.yield %a : f32
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf32>, %n: index) {
  // expected-error @+1 {{needs a body from ('f32', 'index') to 'f32'}}
  txplan.scatter any axis(0) ins(%i, %v : memref<2xi64>, memref<2xf32>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  } finish {
  ^bb0(%a: f32, %b: f32):
    txplan.yield %a : f32
  }
  return
}

// -----

func.func @f(%d: memref<4xf32>, %i: memref<2xi64>, %v: memref<2xf32>, %n: index) {
  // expected-error @+1 {{needs an identity to reset to}}
  txplan.scatter any axis(0) ins(%i, %v : memref<2xi64>, memref<2xf32>) outs(%d : memref<4xf32>) <sizes () -> (2, 4) to (d0, d1) -> (d1) from (d0, d1) -> (d0) from (d0, d1) -> (d0)> resets slots {
  ^bb0(%entry: i64):
    %index = arith.index_cast %entry : i64 to index
    %slot = txplan.slot %index of %n
    txplan.yield %slot : index
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{needs a size and a stride for each dimension}}
  %v = txplan.view %n sizes [%n] strides [] : memref<?xf32>
  return
}

// -----

// expected-error @+1 {{needs attributes for each argument and result}}
txplan.export "f" body(@f) shapes(@f) [] : (index) -> ()

// -----

// expected-error @+1 {{refers to the missing function @f}}
txplan.export "f" body(@f) shapes(@f) [] : () -> ()

// -----

func.func @f(%d: memref<2xf32>, %x: memref<4xf32>, %n: index) {
  txplan.assemble %d : memref<2xf32>
    piece(%x : memref<4xf32>) <sizes () -> (2) to (d0) -> (d0) from (d0, d1, d2) -> (d1 + d2)> {
  ^bb0(%source: index):
    %slot = txplan.slot %n of %n
    // expected-error @+1 {{does not fit the source 0 of its body}}
    %element = txplan.read %source[%slot] : f32
    txplan.yield %element : f32
  }
  return
}

// -----

func.func @f(%d: memref<2xf32>, %x: memref<4xf32>, %n: index) {
  txplan.assemble %d : memref<2xf32>
    piece(%x : memref<4xf32>) <sizes () -> (2) to (d0) -> (d0) from (d0, d1) -> (d1)> {
  ^bb0(%source: index):
    // expected-error @+1 {{needs an argument of its own, and slots}}
    %element = txplan.read %source[%n] : f32
    txplan.yield %element : f32
  }
  return
}
