//===- Npy.cpp - NumPy's .npy format --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Execution/Npy.h"

#include "mlir/IR/TypeUtilities.h"
#include "tensorx/Dialect/Tx/IR/TxOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::tx;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kMaxHeaderBytes = size_t(1) << 20;

namespace {
struct Header {
  /// Without its byte order: `f4`.
  std::string code;
  bool isBigEndian = false, isFortranOrder = false;
  SmallVector<int64_t> shape;
};

/// Parses the Python dictionary of a header.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  llvm::Expected<Header> parse() {
    llvm::SmallSetVector<StringRef, 4> keys;
    bool isValid = take("{") && parseList("}", [&] {
                     StringRef key;
                     return parseString(key) && keys.insert(key) && take(":") &&
                            parseValue(key);
                   });
    if (isStructured)
      return makeError("has a structured type, which is not a tensor");
    if (!isValid || keys.size() != 3 || !rest.trim().empty())
      return makeError(
          "has a damaged header: expected a dictionary of 'descr', "
          "'fortran_order' and 'shape'");
    return header;
  }

private:
  bool take(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseList(StringRef close, function_ref<bool()> parseElement) {
    while (!take(close)) {
      if (!parseElement())
        return false;
      if (!take(","))
        return take(close);
    }
    return true;
  }

  bool parseString(StringRef &text) {
    for (StringRef quote : {"'", "\""}) {
      if (take(quote)) {
        std::tie(text, rest) = rest.split(quote);
        return llvm::all_of(text, llvm::isPrint);
      }
    }
    return false;
  }

  bool parseExtent() {
    int64_t &extent = header.shape.emplace_back();
    rest = rest.ltrim();
    bool isValid = !rest.consumeInteger(10, extent) && extent >= 0;
    // Python 2 wrote long integers with a suffix.
    rest.consume_front("L");
    return isValid;
  }

  bool parseValue(StringRef key) {
    if (key == "shape")
      return take("(") && parseList(")", [&] { return parseExtent(); });
    if (key == "fortran_order") {
      header.isFortranOrder = take("True");
      return header.isFortranOrder || take("False");
    }
    StringRef code;
    isStructured = key == "descr" && take("[");
    if (key != "descr" || isStructured || !parseString(code))
      return false;
    header.isBigEndian = code.starts_with(">");
    header.code = code.ltrim("<>|=");
    return true;
  }

  StringRef rest;
  Header header;
  bool isStructured = false;
};
} // namespace

static std::string getCode(Type type) {
  char kind = 'i';
  if (type.isInteger(1))
    kind = 'b';
  else if (isa<ComplexType>(type))
    kind = 'c';
  else if (isa<Float16Type, Float32Type, Float64Type>(type))
    kind = 'f';
  else if (isa<FloatType>(type) || type.isUnsignedInteger())
    kind = 'u';
  return kind + std::to_string(getStorageBytes(type));
}

static bool isCodeOf(StringRef code, Type type) {
  // NumPy saves ml_dtypes as raw bytes, except for this one.
  if (isa<Float8E5M2Type>(type) && code == "f1")
    return true;
  if (isa<BFloat16Type, Float8E4M3FNType>(type) &&
      code == "V" + std::to_string(getStorageBytes(type)))
    return true;
  return code == getCode(type);
}

/// The type of a file, in MLIR's spelling with NumPy's name beside it.
static std::string describe(const Header &header) {
  struct Kind {
    char code;
    StringLiteral mlirName, numpyName;
  };
  static constexpr Kind kKinds[] = {{'i', "i", "int"},
                                    {'u', "ui", "uint"},
                                    {'f', "f", "float"},
                                    {'c', "complex<f", "complex"}};
  std::string element = header.code == "b1" ? "i1" : "'" + header.code + "'";
  std::string note =
      header.code == "b1" ? "bool" : "dtype '" + header.code + "'";
  uint8_t bytes = 0;
  for (const Kind &kind : kKinds) {
    StringRef size = header.code;
    if (!size.consume_front(StringRef(&kind.code, 1)) ||
        size.getAsInteger(10, bytes))
      continue;
    element = kind.mlirName.str() + (kind.code == 'c'
                                         ? std::to_string(bytes * 4) + ">"
                                         : std::to_string(bytes * 8));
    note = kind.numpyName.str() + std::to_string(bytes * 8);
  }
  std::string text = "tensor<";
  for (int64_t extent : header.shape)
    text += std::to_string(extent) + "x";
  return text + element + "> (NumPy's " + note + ")";
}

static bool read(std::istream &file, char *bytes, int64_t count) {
  return static_cast<bool>(file.read(bytes, count));
}

static llvm::Expected<Header> readHeader(std::istream &file) {
  std::string start(kMagic.size() + 2, '\0');
  bool isWhole = read(file, start.data(), static_cast<int64_t>(start.size()));
  StringRef seen(start.data(), file.gcount());
  if (seen.starts_with("PK"))
    return makeError(
        "is a zip archive, such as an .npz: save one array with numpy.save");
  if (!kMagic.starts_with(seen.take_front(kMagic.size())))
    return makeError("is not a .npy file");
  int version = static_cast<uint8_t>(start[kMagic.size()]);
  if (isWhole && (version < 1 || version > 3))
    return makeError("has .npy format ", version,
                     ", but formats 1 to 3 are supported");

  char lengthBytes[4] = {};
  isWhole = isWhole && read(file, lengthBytes, version == 1 ? 2 : 4);
  size_t length = llvm::support::endian::read32le(lengthBytes);
  if (length > kMaxHeaderBytes)
    return makeError("has a damaged header of ", length, " bytes");
  std::string text(length, '\0');
  if (!isWhole || !read(file, text.data(), static_cast<int64_t>(length)))
    return makeError("is truncated: it ends inside its header");
  return HeaderParser(text).parse();
}

/// Refuses a short file before any memory is spent on what it claims to hold.
static llvm::Error requireBytes(std::istream &file, const Header &header,
                                int64_t elementBytes) {
  uint64_t needed = elementBytes;
  for (int64_t extent : header.shape)
    needed = llvm::SaturatingMultiply<uint64_t>(needed, extent);
  std::streampos here = file.tellg();
  if (here < 0 || needed >= kMaxBytes)
    return llvm::Error::success();
  uint64_t left = file.seekg(0, std::ios::end).tellg() - here;
  file.seekg(here);
  if (left < needed)
    return makeError("is truncated: it has ", left, " of ", needed,
                     " bytes of data");
  return llvm::Error::success();
}

static void swapBytes(const Array &array) {
  int64_t unit = array.getElementBytes() /
                 (isa<ComplexType>(array.getElementType()) ? 2 : 1);
  for (int64_t offset = 0; offset < array.getNumBytes(); offset += unit)
    std::reverse(array.getData() + offset, array.getData() + offset + unit);
}

static llvm::Expected<Array> toRowMajor(const Array &columnMajor) {
  llvm::Expected<Array> array = Array::allocate(columnMajor.getType());
  for (int64_t from = 0; array && from < array->getNumElements(); ++from) {
    int64_t to = 0, rest = from;
    for (int64_t extent : array->getShape()) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(array->getElement(to), columnMajor.getElement(from),
                array->getElementBytes());
  }
  return array;
}

llvm::Expected<Array> tx::readNpy(std::istream &file, Type expected) {
  llvm::Expected<Header> header = readHeader(file);
  if (!header)
    return header.takeError();
  Type element = getElementTypeOrSelf(expected), type = element;
  if (isa<TensorType>(expected) || !header->shape.empty())
    type = RankedTensorType::get(header->shape, element);
  if (!isCodeOf(header->code, element) || !isInstanceOf(type, expected))
    return makeError("holds ", describe(*header), ", but expected ", expected);
  if (llvm::Error error = requireBytes(file, *header, getStorageBytes(element)))
    return error;

  llvm::Expected<Array> array = Array::allocate(type);
  if (!array)
    return makeError("cannot be loaded: ", toString(array.takeError()));
  if (!read(file, array->getData(), array->getNumBytes()))
    return makeError("is truncated: it has ", file.gcount(), " of ",
                     array->getNumBytes(), " bytes of data");
  if (header->isBigEndian)
    swapBytes(*array);
  return header->isFortranOrder ? toRowMajor(*array) : std::move(array);
}

void tx::writeNpy(raw_ostream &file, const Array &array) {
  std::string header =
      array.getElementBytes() == 1 ? "{'descr': '|" : "{'descr': '<";
  header += getCode(array.getElementType()) +
            "', 'fortran_order': False, 'shape': (" +
            llvm::interleaved(array.getShape()).str() +
            (array.getRank() == 1 ? ",), }" : "), }");
  // The data starts on a multiple of 64 bytes.
  size_t prefixBytes = kMagic.size() + 4;
  header.resize(
      llvm::alignTo(prefixBytes + header.size() + 1, 64) - prefixBytes, ' ');
  header.back() = '\n';
  file << kMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(file, header.size(),
                                         llvm::endianness::little);
  file << header;
  file.write(array.getData(), array.getNumBytes());
}
