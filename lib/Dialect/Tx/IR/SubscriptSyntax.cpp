//===- SubscriptSyntax.cpp - Parses and prints subscripts -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SubscriptSyntax.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::tx;

/// Parses what stands for a dynamic bound or for a tensor, if it comes next.
using DynamicParser = function_ref<OptionalParseResult(bool isTensor)>;

static ParseResult parseOptionalBound(AsmParser &parser,
                                      DynamicParser parseDynamic,
                                      SubscriptBound &bound) {
  if (OptionalParseResult dynamic = parseDynamic(/*isTensor=*/false);
      dynamic.has_value()) {
    bound = SubscriptBound::dynamic();
    return *dynamic;
  }
  // The integer parser would read these as 1 and 0. In Python they are masks.
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (succeeded(parser.parseOptionalKeyword(&keyword)))
    return parser.emitError(loc, "expected an integer, an index value, ':', "
                                 "'...', 'newaxis' or 'at', but found '")
           << keyword << "'";
  APInt number;
  OptionalParseResult literal = parser.parseOptionalInteger(number);
  if (!literal.has_value() || failed(*literal))
    return failure(literal.has_value());
  if (!number.isSignedIntN(64))
    return parser.emitError(loc, "a subscript's number must fit in 64 bits");
  bound = SubscriptBound::literal(number.getSExtValue());
  return success();
}

static ParseResult parseEntry(AsmParser &parser, DynamicParser parseDynamic,
                              SubscriptEntry &entry) {
  if (succeeded(parser.parseOptionalEllipsis())) {
    entry.kind = SubscriptEntry::Kind::Ellipsis;
    return success();
  }
  if (succeeded(parser.parseOptionalKeyword("newaxis"))) {
    entry.kind = SubscriptEntry::Kind::NewAxis;
    return success();
  }
  if (succeeded(parser.parseOptionalKeyword("at"))) {
    entry = SubscriptEntry::tensor();
    if (parser.parseLParen())
      return failure();
    OptionalParseResult tensor = parseDynamic(/*isTensor=*/true);
    if (!tensor.has_value())
      return parser.emitError(parser.getCurrentLocation(),
                              "expected an index tensor or a mask");
    return failure(failed(*tensor) || parser.parseRParen());
  }
  SMLoc loc = parser.getCurrentLocation();
  entry.kind = SubscriptEntry::Kind::Index;
  for (auto [position, bound] : llvm::enumerate(entry.bounds)) {
    if (position > 0) {
      if (failed(parser.parseOptionalColon()))
        break;
      entry.kind = SubscriptEntry::Kind::Slice;
    }
    if (parseOptionalBound(parser, parseDynamic, bound))
      return failure();
  }
  if (entry.kind == SubscriptEntry::Kind::Index && entry.bounds[0].isAbsent())
    return parser.emitError(loc,
                            "expected an index, a slice, '...' or 'newaxis'");
  return success();
}

static SubscriptAttr parseEntries(AsmParser &parser,
                                  DynamicParser parseDynamic) {
  SmallVector<SubscriptEntry> entries;
  if (parser.parseCommaSeparatedList(
          AsmParser::Delimiter::Square,
          [&] {
            return parseEntry(parser, parseDynamic, entries.emplace_back());
          },
          " in subscript"))
    return {};
  return SubscriptAttr::get(parser.getContext(), entries);
}

static void printEntries(AsmPrinter &printer, SubscriptAttr subscript,
                         function_ref<void()> printDynamic) {
  auto printBound = [&](StringRef prefix, SubscriptBound bound) {
    printer << prefix;
    if (bound.isDynamic())
      printDynamic();
    else if (!bound.isAbsent())
      printer << bound.value;
  };
  printer << '[';
  llvm::interleaveComma(
      subscript.getEntries(), printer, [&](const SubscriptEntry &entry) {
        if (entry.kind == SubscriptEntry::Kind::Tensor) {
          printBound("at(", entry.bounds[0]);
          printer << ')';
          return;
        }
        if (!entry.consumesDimension()) {
          bool isEllipsis = entry.kind == SubscriptEntry::Kind::Ellipsis;
          printer << (isEllipsis ? "..." : "newaxis");
          return;
        }
        printBound("", entry.bounds[0]);
        if (entry.kind == SubscriptEntry::Kind::Slice)
          printBound(":", entry.bounds[1]);
        if (!entry.bounds[2].isAbsent())
          printBound(":", entry.bounds[2]);
      });
  printer << ']';
}

ParseResult
tx::parseSubscript(OpAsmParser &parser,
                   SmallVectorImpl<OpAsmParser::UnresolvedOperand> &bounds,
                   SmallVectorImpl<Type> &types, SubscriptAttr &subscript) {
  subscript = parseEntries(parser, [&](bool isTensor) -> OptionalParseResult {
    OpAsmParser::UnresolvedOperand bound;
    OptionalParseResult result = parser.parseOptionalOperand(bound);
    if (!result.has_value() || failed(*result))
      return result;
    bounds.push_back(bound);
    types.push_back(parser.getBuilder().getIndexType());
    return isTensor ? parser.parseColonType(types.back()) : *result;
  });
  return failure(!subscript);
}

void tx::printSubscript(OpAsmPrinter &printer, Operation *, ValueRange bounds,
                        TypeRange types, SubscriptAttr subscript) {
  unsigned next = 0;
  printEntries(printer, subscript, [&] {
    printer << bounds[next];
    if (Type type = types[next++]; !type.isIndex())
      printer << " : " << type;
  });
}

Attribute SubscriptAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  SubscriptAttr subscript =
      parseEntries(parser, [&](bool) -> OptionalParseResult {
        if (failed(parser.parseOptionalQuestion()))
          return std::nullopt;
        return success();
      });
  return !subscript || parser.parseGreater() ? Attribute() : subscript;
}

void SubscriptAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printEntries(printer, *this, [&] { printer << '?'; });
  printer << '>';
}
