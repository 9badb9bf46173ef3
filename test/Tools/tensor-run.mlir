// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{good} = tensor-run %s --input='dense<[1, 2]> : tensor<2xi32>'

// Results with no --output are printed, and an output is a valid input.
// RUN: %{good} --input=0 --output=r.npy | FileCheck %s --check-prefix=REST --implicit-check-not=dense
// RUN: tensor-run %s --input=r.npy --input=-1 | FileCheck %s --check-prefix=AGAIN
// REST: 0 : index
// AGAIN: dense<[9, 9]> : tensor<2xi32>

// A failed run writes no file, and leaves an existing one as it was.
// RUN: cp r.npy before.npy
// RUN: %fails %{good} --input=2 --output=r.npy --output=new.npy | FileCheck %s -DTEXT='index 2 is out of range'
// RUN: %fails %{good} --input=1 --output=r.npy --output=missing/new.npy | FileCheck %s -DTEXT='cannot write missing/new.npy'
// RUN: %fails %{good} --input=1 --output=r.npy --output=./r.npy | FileCheck %s -DTEXT='given for two outputs'
// RUN: %fails %{good} --input=1 --output=r.npy --output=/dev/full | FileCheck %s -DTEXT='No space left'
// RUN: %fails tensor-opt %s --tx-lower-to-cuda=chip=none -o r.npy | FileCheck %s -DTEXT='unknown chip'
// RUN: cmp r.npy before.npy && test "$(ls -A | xargs)" = 'before.npy r.npy'

// RUN: ln -s r.npy link.npy && %{good} --input=1 --output=link.npy && test -L link.npy && not cmp r.npy before.npy

// CHECK: error: {{.*}}[[TEXT]]
// RUN: %fails tensor-run | FileCheck %s -DTEXT='invalid command line'
// RUN: %fails tensor-opt --no-such-pass | FileCheck %s -DTEXT='invalid command line'
// RUN: %fails tensor-opt %s --tx-lower-to-cuda=chips=1 | FileCheck %s -DTEXT='invalid pass pipeline'
// RUN: %fails tensor-run %s --target=tpu | FileCheck %s -DTEXT='invalid command line'
// RUN: %fails tensor-run missing.mlir | FileCheck %s -DTEXT='cannot open missing.mlir: No such file'
// RUN: %fails tensor-opt missing.mlir | FileCheck %s -DTEXT='cannot open missing.mlir: No such file'
// RUN: head -n -3 %s > cut.mlir && %fails tensor-run cut.mlir | FileCheck %s -DTEXT='expected'
// RUN: %fails tensor-run %s --entry=other | FileCheck %s -DTEXT='does not define @other; choose an --entry from @main'
// RUN: %fails %{good} | FileCheck %s -DTEXT='takes 2 arguments, but got 1 --input'
// RUN: %fails %{good} --input=0 --output=a --output=b --output=c | FileCheck %s -DTEXT='has 2 results, but got 3'
// RUN: %fails %{good} --input=0 --chip=sm_1 | FileCheck %s -DTEXT="unknown chip 'sm_1'"
// RUN: %fails %{good} --input=1.5 | FileCheck %s -DTEXT="'1.5' is not a value of index"
// RUN: %fails tensor-run %s --input=missing.npy --input=0 | FileCheck %s -DTEXT="'missing.npy' cannot be opened: No such file"
// RUN: %fails tensor-run %s --input=3 --input=0 | FileCheck %s -DTEXT='is a scalar, but expected tensor<?xi32>'
// RUN: %fails tensor-run %s --input='dense<[1, 2> : tensor<2xi32>' --input=0 | FileCheck %s -DTEXT='is not a literal'
// RUN: %fails tensor-run %s --input='dense<1> : tensor<2xi64>' --input=0 | FileCheck %s -DTEXT='is tensor<2xi64>, but expected tensor<?xi32>'
// RUN: %if !cuda %{ %fails %{good} --input=0 --target=cuda | FileCheck %s -DTEXT='is missing' %}
// RUN: sed 's/%%x: tensor<?xi32>/& {tx.device = "cuda"}/' %s > device.mlir
// RUN: %fails tensor-opt device.mlir --tx-lower-to-cpu | FileCheck %s -DTEXT='needs a CUDA target'

// Source files as editors on Windows save them.
// RUN: (printf '\357\273\277'; sed 's/$/\r/' %s) > windows.mlir && tensor-run windows.mlir --input=before.npy --input=-1 | FileCheck %s --check-prefix=AGAIN
// RUN: iconv -t UTF-16 %s > wide.mlir && %fails tensor-opt wide.mlir | FileCheck %s -DTEXT='is UTF-16'

// Running out of stack or memory is an error like any other.
// RUN: (printf '"a.b"() {c = '; head -c 500000 /dev/zero | tr '\0' '[') > deep.mlir
// RUN: (ulimit -s 8192; %fails tensor-opt --allow-unregistered-dialect deep.mlir) | FileCheck %s -DTEXT='nests too deeply'
// RUN: (ulimit -v 2000000; %fails tensor-run %s --input='dense<1> : tensor<1000000000xi32>' --input=0) | FileCheck %s -DTEXT='out of host memory'
// RUN: (ulimit -v 2000000; %fails tensor-run %s --input='dense<0> : tensor<300000000xi32>' --input=0) | FileCheck %s -DTEXT='out of host memory'
// RUN: (ulimit -v 550000; %fails tensor-run %root/examples/batch_rank.mlir --full-rank-solver) | FileCheck %s -DTEXT='out of host memory'

func.func @main(%x: tensor<?xi32>, %i: index) -> (tensor<?xi32>, index) {
  %v = arith.constant dense<9> : tensor<i32>
  %r = tx.set_value %v into %x[%i] : tensor<i32> into tensor<?xi32>
  return %r, %i : tensor<?xi32>, index
}
