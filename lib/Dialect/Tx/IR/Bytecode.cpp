//===- Bytecode.cpp - The version of tx bytecode --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Ops are stored by their properties, and attributes as text. A change to
// either raises kCurrentVersion, keeps reading the earlier layouts, and
// stores a file of the new version in test/Dialect/Tx/Inputs.

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"

using namespace mlir;
using namespace mlir::tx;

static constexpr uint64_t kCurrentVersion = 2;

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

/// Calls `visit` with each optional property that `version` stores, in order.
template <typename Visit>
static void forEachOptional(SetValueOp::Properties &properties,
                            uint64_t version, Visit visit) {
  if (version < 2)
    return;
  visit(properties.deterministic);
  visit(properties.include_self);
  visit(properties.reduce);
  visit(properties.unique_indices);
  visit(properties.out_of_range);
}

template <typename Visit>
static void forEachOptional(PutAlongAxisOp::Properties &properties,
                            uint64_t version, Visit visit) {
  visit(properties.broadcast);
  visit(properties.deterministic);
  visit(properties.include_self);
  visit(properties.reduce);
  visit(properties.unique_indices);
  if (version >= 2)
    visit(properties.out_of_range);
}

template <typename Properties, typename Required>
static LogicalResult read(DialectBytecodeReader &reader, Properties &properties,
                          Required &required) {
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<TxDialect>();
  if (failed(version))
    return reader.emitError("this file has no tx bytecode version");
  bool isRead = succeeded(reader.readAttribute(required));
  forEachOptional(properties, static_cast<const TxVersion *>(*version)->number,
                  [&](auto &attribute) {
                    isRead = isRead &&
                             succeeded(reader.readOptionalAttribute(attribute));
                  });
  return success(isRead);
}

template <typename Properties>
static void write(DialectBytecodeWriter &writer, Properties &properties,
                  Attribute required) {
  writer.writeAttribute(required);
  forEachOptional(properties, kCurrentVersion, [&](Attribute attribute) {
    writer.writeOptionalAttribute(attribute);
  });
}

LogicalResult SetValueOp::readProperties(DialectBytecodeReader &reader,
                                         OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  return read(reader, properties, properties.subscript);
}

void SetValueOp::writeProperties(DialectBytecodeWriter &writer) {
  write(writer, getProperties(), getSubscriptAttr());
}

LogicalResult PutAlongAxisOp::readProperties(DialectBytecodeReader &reader,
                                             OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  return read(reader, properties, properties.axis);
}

void PutAlongAxisOp::writeProperties(DialectBytecodeWriter &writer) {
  write(writer, getProperties(), getAxisAttr());
}
