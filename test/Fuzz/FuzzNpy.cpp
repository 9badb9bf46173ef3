//===- FuzzNpy.cpp - Fuzzes the .npy reader -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/Builders.h"
#include "tensorx/Execution/Npy.h"

#include <sstream>

using namespace mlir;

static llvm::Expected<tx::Array> read(const std::string &bytes, Type type) {
  std::istringstream file(bytes);
  return tx::readNpy(file, type);
}

/// What reads must read the same after it has been written again.
static void check(const std::string &bytes, Type type) {
  std::optional<tx::Array> array = expectedToOptional(read(bytes, type));
  if (!array)
    return;
  std::string written;
  llvm::raw_string_ostream stream(written);
  tx::writeNpy(stream, *array);
  tx::Array again = cantFail(read(written, type));
  if (again.getType() != array->getType() ||
      std::memcmp(again.getData(), array->getData(), array->getNumBytes()) != 0)
    std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // A context never frees the types of the shapes that it has seen.
  constexpr int kRunsPerContext = 100000;
  static std::optional<MLIRContext> context;
  if (static int runs = 0; runs++ % kRunsPerContext == 0)
    context.emplace(MLIRContext::Threading::DISABLED);
  Builder b(&*context);
  std::string bytes(data, size);
  for (Type element : std::initializer_list<Type>{
           b.getI1Type(), b.getBF16Type(), b.getF32Type(),
           ComplexType::get(b.getF64Type())}) {
    check(bytes, element);
    for (size_t rank : {1, 3})
      check(bytes,
            RankedTensorType::get(
                SmallVector<int64_t>(rank, ShapedType::kDynamic), element));
  }
  return 0;
}
