//===- Launch.cpp - Runs a kernel's threads on the host -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "emulator/Block.h"
#include "emulator/Machine.h"

#include <cmath>
#include <cstring>

using namespace tensorx::runtime;
using namespace tensorx::runtime::emulator;

static constexpr unsigned kMaxBlocks = INT32_MAX, kMaxThreads = 1024;
static constexpr int64_t kMaxParameterBytes = 32764;

int emulator::launchKernel(cu::Handle function, unsigned gridX, unsigned gridY,
                           unsigned gridZ, unsigned blockX, unsigned blockY,
                           unsigned blockZ, unsigned sharedBytes,
                           cu::Handle stream, void **parameters, void **) {
  return enterContext(kUnknownError, [&](Machine &machine) {
    TxEmulatedKernel kernel = *static_cast<TxEmulatedKernel *>(function);
    bool isLinear = gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1;
    if (!isLinear ||
        sharedBytes > std::max<unsigned>(cu::kDefaultSharedBytes,
                                         machine.sharedLimits[function]) ||
        gridX == 0 || gridX > kMaxBlocks || blockX == 0 ||
        blockX > kMaxThreads || kernel.tableBytes > kMaxParameterBytes)
      return kInvalidValue;
    if (blockX > unsigned(machine.settings.limits.maxThreads))
      return kOutOfResources;
    std::vector<int64_t> table(kernel.tableBytes / sizeof(int64_t) + 1);
    std::memcpy(table.data(), parameters[0], kernel.tableBytes);
    return enqueue(machine, stream, [=, seed = machine.counters.calls] {
      runGrid({kernel, gridX, blockX, sharedBytes}, table.data(), seed);
    });
  });
}

static float toFloat(uint32_t bits) { return __builtin_bit_cast(float, bits); }

void txEmulatorAddFloat(void *slot, uint32_t bits) {
  // The hardware's atomic add on global memory flushes subnormals.
  auto flush = [](float value) {
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value)
                                                  : value;
  };
  float &sum = *static_cast<float *>(slot);
  sum = flush(flush(sum) + flush(toFloat(bits)));
}

uint32_t txEmulatorRoundToBFloat(float value) {
  auto bits = __builtin_bit_cast(uint32_t, value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void txEmulatorAddBFloat(void *slot, uint32_t bits) {
  uint16_t &code = *static_cast<uint16_t *>(slot);
  code = txEmulatorRoundToBFloat(toFloat(uint32_t(code) << 16) +
                                 toFloat(bits << 16));
}
