//===- old-update-caller.c - Calls a stored set_value ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Runtime.h"

#include <stdio.h>

extern const TxModule txModule;

int main(void) {
  TxContextOptions options = {1, TxTargetCpu};
  TxContext *context = NULL;
  txContextCreate(&options, &context);
  int32_t x[4] = {0};
  int64_t length = 4, from = 2;
  DLTensor tensors[] = {{x, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &length},
                        {&from, {kDLCPU, 0}, 0, {kDLInt, 64, 1}}};
  txCall(context, txFindFunction(&txModule, "update"), tensors, tensors);
  printf("version %u: %d %d %d %d\n", txModule.abiVersion, x[0], x[1], x[2],
         x[3]);
  txContextDestroy(context);
  return 0;
}
