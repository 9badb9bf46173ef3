//===- Elements.cpp - Elements as bits ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernel/Elements.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "tensorx/Dialect/Tx/Utils/Integers.h"

using namespace mlir;
using namespace mlir::tx;

IntegerType tx::getBitsType(Type elementType) {
  return IntegerType::get(elementType.getContext(),
                          8 * getStorageBytes(elementType));
}

Value tx::resize(ImplicitLocOpBuilder &b, Value integer, Type type) {
  Type from = integer.getType();
  if (from == type)
    return integer;
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastUIOp::create(b, type, integer);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtUIOp::create(b, type, integer);
  return arith::TruncIOp::create(b, type, integer);
}

/// The half of `bits` that comes first or second in memory.
static Value getHalf(ImplicitLocOpBuilder &b, Value bits, bool isSecond) {
  unsigned half = bits.getType().getIntOrFloatBitWidth() / 2;
  if (isSecond)
    bits = arith::ShRUIOp::create(b, bits, getInteger(b, bits.getType(), half));
  return resize(b, bits, b.getIntegerType(half));
}

static Value joinHalves(ImplicitLocOpBuilder &b, Value first, Value second) {
  unsigned half = first.getType().getIntOrFloatBitWidth();
  Type type = b.getIntegerType(2 * half);
  Value high = arith::ShLIOp::create(b, resize(b, second, type),
                                     getInteger(b, type, half));
  return arith::OrIOp::create(b, resize(b, first, type), high);
}

Value tx::emitConstant(ImplicitLocOpBuilder &b, TypedAttr value) {
  auto number = dyn_cast<complex::NumberAttr>(value);
  if (!number)
    return arith::ConstantOp::create(b, value);
  Type part = cast<ComplexType>(value.getType()).getElementType();
  return complex::ConstantOp::create(
      b, value.getType(),
      b.getArrayAttr({b.getFloatAttr(part, number.getReal()),
                      b.getFloatAttr(part, number.getImag())}));
}

Value tx::toBits(ImplicitLocOpBuilder &b, Value element) {
  Type type = element.getType();
  if (isa<ComplexType>(type)) {
    Value real = toBits(b, complex::ReOp::create(b, element));
    return joinHalves(b, real, toBits(b, complex::ImOp::create(b, element)));
  }
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(b, getBitsType(type), element);
  if (type.isUnsignedInteger())
    return UnrealizedConversionCastOp::create(b, getBitsType(type), element)
        .getResult(0);
  return resize(b, element, getBitsType(type));
}

Value tx::fromBits(ImplicitLocOpBuilder &b, Value bits, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Value real = fromBits(b, getHalf(b, bits, false), complex.getElementType());
    Value imaginary =
        fromBits(b, getHalf(b, bits, true), complex.getElementType());
    return complex::CreateOp::create(b, type, real, imaginary);
  }
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(b, type, bits);
  if (type.isUnsignedInteger())
    return UnrealizedConversionCastOp::create(b, type, bits).getResult(0);
  if (type.isInteger(1))
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, bits,
                                 getInteger(b, bits.getType(), 0));
  return resize(b, bits, type);
}

Value tx::toWord(ImplicitLocOpBuilder &b, const Index &number) {
  if (std::optional<int64_t> constant = number.getConstant())
    return getInteger(b, b.getI64Type(), *constant);
  return b.createOrFold<arith::IndexCastOp>(b.getI64Type(),
                                            number.materialize(b));
}

Value tx::toPointer(ImplicitLocOpBuilder &b, const Index &address,
                    txplan::Memory memory) {
  unsigned space = memory == txplan::Memory::Device ? kGlobalAddressSpace : 0;
  return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(space),
                                  toWord(b, address));
}

Index tx::toIndex(ImplicitLocOpBuilder &b, Value value) {
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    value = LLVM::PtrToIntOp::create(b, b.getI64Type(), value);
  return {b, b.createOrFold<arith::IndexCastOp>(b.getIndexType(), value)};
}

Value tx::getWordPointer(ImplicitLocOpBuilder &b, Value pointer,
                         const Index &word) {
  if (word.is(0))
    return pointer;
  std::optional<int64_t> constant = word.getConstant();
  LLVM::GEPArg offset = constant ? LLVM::GEPArg(static_cast<int32_t>(*constant))
                                 : LLVM::GEPArg(toWord(b, word));
  return LLVM::GEPOp::create(b, pointer.getType(), b.getI64Type(), pointer,
                             ArrayRef(offset));
}

Index tx::loadWord(ImplicitLocOpBuilder &b, Value pointer, const Index &word) {
  return toIndex(b, LLVM::LoadOp::create(b, b.getI64Type(),
                                         getWordPointer(b, pointer, word),
                                         sizeof(int64_t)));
}

void tx::storeWord(ImplicitLocOpBuilder &b, Value pointer, const Index &word,
                   const Index &number) {
  Value address = getWordPointer(b, pointer, word);
  LLVM::StoreOp::create(b, toWord(b, number), address, sizeof(int64_t));
}

Index tx::claim(ImplicitLocOpBuilder &b, Value pointer, const Index &word,
                txplan::Memory memory) {
  Value zero = toWord(b, 0);
  auto swap = LLVM::AtomicCmpXchgOp::create(
      b, pointer, zero, toWord(b, word), LLVM::AtomicOrdering::monotonic,
      LLVM::AtomicOrdering::monotonic,
      memory == txplan::Memory::Device ? "device" : "");
  return toIndex(b, LLVM::ExtractValueOp::create(b, swap, 0));
}

Captures::Captures(ArrayRef<Region *> bodies) {
  for (Region *body : bodies)
    if (body)
      getUsedValuesDefinedAbove(*body, values);
}

bool Captures::match(const Captures &other, IRMapping &twins) const {
  return llvm::equal(values, other.values, [&](Value own, Value theirs) {
    Attribute first, second;
    matchPattern(own, m_Constant(&first));
    matchPattern(theirs, m_Constant(&second));
    twins.map(own, theirs);
    return own.getType() == theirs.getType() && first == second;
  });
}

static bool takesTwoWords(Value value) {
  return getStorageBytes(value.getType()) > 8;
}

Shape Captures::pack(ImplicitLocOpBuilder &b) const {
  Shape words;
  for (Value value : values) {
    if (matchPattern(value, m_Constant()))
      continue;
    Value bits = toBits(b, value);
    if (takesTwoWords(value)) {
      words.push_back(toIndex(b, getHalf(b, bits, false)));
      bits = getHalf(b, bits, true);
    }
    words.emplace_back(b, resize(b, bits, b.getIndexType()));
  }
  return words;
}

IRMapping Captures::unpack(ImplicitLocOpBuilder &b,
                           ArrayRef<Index> words) const {
  IRMapping mapping;
  for (Value value : values) {
    if (matchPattern(value, m_Constant())) {
      b.clone(*value.getDefiningOp(), mapping);
      continue;
    }
    Value bits = toWord(b, words.consume_front());
    if (takesTwoWords(value))
      bits = joinHalves(b, bits, toWord(b, words.consume_front()));
    bits = resize(b, bits, getBitsType(value.getType()));
    mapping.map(value, fromBits(b, bits, value.getType()));
  }
  return mapping;
}
