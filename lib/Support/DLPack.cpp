//===- DLPack.cpp - Element types in DLPack's terms -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Support/DLPack.h"

#include "mlir/IR/Builders.h"
#include "tensorx/Support/Storage.h"

using namespace mlir;

DLDataType tx::getDLPackType(Type type) {
  uint8_t code = kDLInt;
  if (type.isInteger(1))
    code = TxTypeBool;
  else if (type.isUnsignedInteger())
    code = kDLUInt;
  else if (isa<ComplexType>(type))
    code = kDLComplex;
  else if (type.isBF16())
    code = kDLBfloat;
  else if (isa<Float8E4M3FNType>(type))
    code = TxTypeFloat8E4M3FN;
  else if (isa<Float8E5M2Type>(type))
    code = TxTypeFloat8E5M2;
  else if (isa<FloatType>(type))
    code = kDLFloat;
  return {code, static_cast<uint8_t>(8 * getStorageBytes(type)), 1};
}

SmallVector<Type> tx::getElementTypes(MLIRContext *context) {
  Builder b(context);
  return {b.getI1Type(),
          b.getI8Type(),
          b.getI16Type(),
          b.getI32Type(),
          b.getI64Type(),
          b.getIntegerType(8, /*isSigned=*/false),
          b.getIntegerType(16, /*isSigned=*/false),
          b.getIntegerType(32, /*isSigned=*/false),
          b.getIntegerType(64, /*isSigned=*/false),
          b.getF16Type(),
          b.getBF16Type(),
          b.getF32Type(),
          b.getF64Type(),
          b.getType<Float8E4M3FNType>(),
          b.getType<Float8E5M2Type>(),
          ComplexType::get(b.getF32Type()),
          ComplexType::get(b.getF64Type())};
}

Type tx::findElementType(MLIRContext *context, DLDataType dtype) {
  for (Type type : getElementTypes(context))
    if (DLDataType own = getDLPackType(type);
        own.code == dtype.code && own.bits == dtype.bits)
      return type;
  return nullptr;
}
