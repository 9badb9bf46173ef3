//===- Emulation.cpp - Runs GPU calls on the emulator ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emulation.h"

#include "emulator/Emulator.h"

using namespace tensorx;
namespace emulator = runtime::emulator;
namespace nb = nanobind;

static bool isEmulating = false;

TxTarget python::getGpuTarget() {
  return isEmulating ? TxTargetCudaEmulated : TxTargetCuda;
}

void python::defineEmulation(nb::module_ &module) {
  module.def("emulate", [] { isEmulating = true; });
  module.def("is_emulating", [] { return isEmulating; });
  module.def("find_emulated_function", [](const char *name) {
    return reinterpret_cast<uintptr_t>(
        emulator::getLibraries().openDriver()(name));
  });
  module.def("count_emulated_calls", [] {
    emulator::Counters counters = emulator::getCounters();
    nb::dict counts;
    counts["module loads"] = counters.moduleLoads;
    counts["pool allocations"] = counters.poolAllocations;
    counts["stale streams"] = counters.staleStreams;
    counts["held bytes"] = counters.heldBytes;
    return counts;
  });
  module.def("start_counting_traffic", emulator::startCountingTraffic);
  module.def("stop_counting_traffic", [] {
    nb::dict counts;
    for (auto [name, count] : emulator::stopCountingTraffic())
      counts[name] = count;
    return counts;
  });
}
