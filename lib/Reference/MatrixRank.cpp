//===- MatrixRank.cpp - The meaning of matrix_rank ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// One-sided Jacobi rotations: slow, accurate, and unlike any solver under test.

#include "Semantics.h"
#include "mlir/Dialect/Traits.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::tx;
using namespace mlir::tx::reference;

/// Extended precision holds the square of every double, so nothing is scaled.
using Real = long double;
using Column = std::vector<std::complex<Real>>;

static std::complex<Real> dot(const Column &lhs, const Column &rhs) {
  Real real = 0, imaginary = 0;
  for (auto [a, b] : llvm::zip(lhs, rhs)) {
    real += a.real() * b.real() + a.imag() * b.imag();
    imaginary += a.real() * b.imag() - a.imag() * b.real();
  }
  return {real, imaginary};
}

/// Makes two columns orthogonal. Returns false if they already are.
static bool rotate(Column &first, Column &second) {
  Real alpha = dot(first, first).real(), beta = dot(second, second).real();
  std::complex<Real> gamma = dot(first, second);
  if (std::abs(gamma) <= DBL_EPSILON * std::sqrt(alpha) * std::sqrt(beta))
    return false;
  Real zeta = (beta - alpha) / (2 * std::abs(gamma));
  Real tangent = std::copysign(Real(1), zeta) /
                 (std::abs(zeta) + std::hypot(Real(1), zeta));
  Real cosine = 1 / std::hypot(Real(1), tangent), sine = cosine * tangent;
  std::complex<Real> phase = std::conj(gamma) / std::abs(gamma);
  for (auto [a, b] : llvm::zip(first, second)) {
    std::complex<Real> aligned = b * phase;
    b = sine * a + cosine * aligned;
    a = cosine * a - sine * aligned;
  }
  return true;
}

static std::vector<Real> getSingularValues(std::vector<Column> columns) {
  constexpr int kMaxSweeps = 40;
  bool hasRotated = true;
  for (int sweep = 0; hasRotated && sweep < kMaxSweeps; ++sweep) {
    hasRotated = false;
    for (size_t first = 0; first < columns.size(); ++first)
      for (size_t second = first + 1; second < columns.size(); ++second)
        hasRotated |= rotate(columns[first], columns[second]);
  }
  std::vector<Real> values;
  values.reserve(columns.size());
  for (const Column &column : columns)
    values.push_back(std::sqrt(dot(column, column).real()));
  return values;
}

/// The absolute eigenvalues of a Hermitian matrix are its singular values.
static llvm::Expected<std::vector<Column>>
readMatrix(const Array &input, int64_t matrix, bool isHermitian) {
  int64_t rows = input.getShape().end()[-2], width = input.getShape().back();
  std::vector<Column> columns(std::min(rows, width),
                              Column(std::max(rows, width)));
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < (isHermitian ? row + 1 : width);
         ++column) {
      std::complex<Real> entry =
          Scalar::load(input, (matrix * rows + row) * width + column)
              .toComplex(input.getElementType());
      if (!std::isfinite(entry.real()) || !std::isfinite(entry.imag()))
        return makeError("matrix ", matrix,
                         " has a NaN or an infinite entry, but its "
                         "entries must be finite (C5)");
      (rows >= width ? columns[column][row] : columns[row][column]) = entry;
      if (isHermitian)
        columns[row][column] = row == column ? entry.real() : std::conj(entry);
    }
  }
  return columns;
}

Results reference::evaluate(MatrixRankOp op, ArrayRef<Array> operands) {
  const Array &input = operands.consume_front();
  ArrayRef<int64_t> batch = input.getShape().drop_back(2);
  Position shape(batch);
  for (const Array &tolerance : operands)
    if (!OpTrait::util::getBroadcastedShape(Position(shape),
                                            tolerance.getShape(), shape))
      return makeError("a tolerance of shape ", describe(tolerance.getShape()),
                       " does not broadcast with the batch ", describe(batch),
                       " (C3)");
  int64_t rows = input.getShape().end()[-2], columns = input.getShape().back();
  if (op.getHermitian() && rows != columns && input.getNumElements() > 0)
    return makeError("hermitian needs square matrices, but has ", rows, "x",
                     columns, " (C4)");
  llvm::Expected<Array> result = allocate(shape, op.getType().getElementType());
  if (!result || input.getNumElements() == 0 || result->getNumElements() == 0)
    return single(std::move(result));

  std::vector<std::vector<Real>> spectra;
  for (int64_t matrix = 0; matrix < ShapedType::getNumElements(batch);
       ++matrix) {
    auto entries = readMatrix(input, matrix, op.getHermitian());
    if (!entries)
      return entries.takeError();
    spectra.push_back(getSingularValues(*entries));
  }

  Type realType = input.getElementType();
  if (auto complex = dyn_cast<ComplexType>(realType))
    realType = complex.getElementType();
  forEachPosition(shape, [&](const Position &position) {
    auto read = [&](const Array &tolerance) {
      double value =
          Scalar::load(tolerance, locate(tolerance.getShape(), position))
              .toDouble(tolerance.getElementType());
      return Scalar::fromDouble(value, realType).toDouble(realType);
    };
    Real atol = op.getTol() || op.getAtol() ? read(operands.front()) : 0,
         rtol = 0;
    if (op.getRtol())
      rtol = read(operands.back());
    else if (!op.getTol() && atol == 0)
      rtol = Real(realType.isF32() ? FLT_EPSILON : DBL_EPSILON) *
             std::max(rows, columns);
    const std::vector<Real> &spectrum = spectra[locate(batch, position)];
    Real relative = rtol * *llvm::max_element(spectrum);
    uint64_t rank = llvm::count_if(spectrum, [&](Real value) {
      return value > 0 && value > atol && value > relative;
    });
    Scalar{{rank}}.store(*result, locate(shape, position));
  });
  return single(std::move(result));
}
