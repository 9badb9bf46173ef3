//===- Bytecode.cpp - The version of tx bytecode --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Ops are stored by their properties, and attributes as text. A change to
// either raises kCurrentVersion, adds a migration to upgradeFromVersion, and
// stores a file of the new version in test/Dialect/Tx/Inputs.

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;

static constexpr uint64_t kCurrentVersion = 1;

namespace {
struct TxVersion : DialectVersion {
  uint64_t number = 0;
};

struct TxBytecodeInterface : BytecodeDialectInterface {
  explicit TxBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kCurrentVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    auto version = std::make_unique<TxVersion>();
    if (failed(reader.readVarInt(version->number)))
      return nullptr;
    if (version->number > kCurrentVersion) {
      reader.emitError("this file has tx bytecode version ")
          << version->number << ", but this release reads up to version "
          << kCurrentVersion;
      return nullptr;
    }
    return version;
  }
};
} // namespace

void TxDialect::registerBytecodeInterface() {
  addInterfaces<TxBytecodeInterface>();
}
