//===- main.c - Calls a compiled library from C ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "libscatter.h"

#include <stdio.h>

static DLTensor describe(void *data, int64_t *length, uint8_t bits) {
  DLTensor tensor = {.data = data,
                     .device = {kDLCPU, 0},
                     .ndim = 1,
                     .dtype = {kDLInt, bits, 1},
                     .shape = length};
  return tensor;
}

static TxStatus count(TxContext *context, int64_t *indices,
                      int64_t numIndices) {
  int32_t bins[4] = {0};
  int64_t numBins = 4;
  DLTensor arguments[] = {describe(bins, &numBins, 32),
                          describe(indices, &numIndices, 64)};
  // The result is in place, so it is the first argument again.
  TxStatus status = txCall(context, scatter_count(), arguments, &arguments[0]);
  if (status == TxSuccess)
    printf("%d %d %d %d\n", bins[0], bins[1], bins[2], bins[3]);
  else
    printf("%s\n", txContextError(context));
  return status;
}

int main(void) {
  TxContextOptions options = {.abiVersion = TX_ABI_VERSION,
                              .target = TxTargetCpu};
  TxContext *context = NULL;
  if (txContextCreate(&options, &context) != TxSuccess)
    return 1;

  int64_t indices[] = {0, 9, -1, 0};
  TxStatus status = count(context, indices, 4);
  // A failure leaves the context usable.
  if (status == TxErrorConstraint) {
    indices[1] = 2;
    status = count(context, indices, 4);
  }
  txContextDestroy(context);
  return status != TxSuccess;
}
