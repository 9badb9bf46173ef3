//===- names.c - Calls oddly named functions of two libraries -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "lib2nd,one.h"
#include "libnames.h"

#include <stdio.h>

int main(void) {
  TxContextOptions options = {TX_ABI_VERSION};
  TxContext *context = NULL;
  txContextCreate(&options, &context);
  const TxFunction *functions[] = {names_a_b____error_oops_(), names_a_b_2(),
                                   names_a_b(), names_module_2(),
                                   names_malloc()};
  for (size_t position = 0; position < 5; ++position) {
    int64_t number = 0;
    DLTensor result = {&number, {kDLCPU, 0}, 0, {kDLInt, 64, 1}};
    txCall(context, functions[position], NULL, &result);
    printf("%d ", (int)number);
  }
  printf("%s\n", lib2nd_one_count()->name);
  txContextDestroy(context);
  return 0;
}
