//===- old-caller.c - A caller from the time of ABI version 1 -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Runtime.h"

#include <stdio.h>

extern const TxModule txModule;

static DLTensor upload(TxContext *context, const void *data, int64_t *length,
                       uint8_t bits) {
  DLTensor tensor = {NULL, {kDLCUDA, 0}, 1, {kDLInt, bits, 1}, length};
  txDeviceAllocate(context, *length * bits / 8, &tensor.data);
  txCopyToDevice(context, tensor.data, data, *length * bits / 8);
  return tensor;
}

int main(void) {
  TxContextOptions options = {1, TxTargetCudaEmulated};
  TxContext *context = NULL;
  txContextCreate(&options, &context);
  int32_t bins[3] = {0};
  // Enough for a schedule with shared memory, where the module has one.
  int64_t indices[64] = {2, 0, -1, 2}, numBins = 3, numIndices = 64;
  DLTensor tensors[] = {upload(context, bins, &numBins, 32),
                        upload(context, indices, &numIndices, 64)};
  txCall(context, txFindFunction(&txModule, "count"), tensors, tensors);
  txCopyToHost(context, bins, tensors[0].data, sizeof(bins));
  printf("version %u: %d %d %d\n", txModule.abiVersion, bins[0], bins[1],
         bins[2]);
  txContextDestroy(context);
  return 0;
}
