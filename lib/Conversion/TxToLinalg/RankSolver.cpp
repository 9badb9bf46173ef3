//===- RankSolver.cpp - One-sided Jacobi in upstream dialects -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxToLinalg/Lowering.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

// The solver is the same for every op, so it is written as IR. Rotations make
// the rows orthogonal, and their lengths are then the singular values.
static constexpr StringLiteral kSolver = R"mlir(
!matrix = tensor<?x?xf64>
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> ()>

func.func private @count_singular_values(%input: !matrix, %atol: f64,
                                         %rtol: f64) -> (index, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %false = arith.constant false
  %rows = tensor.dim %input, %c0 : !matrix
  %columns = tensor.dim %input, %c1 : !matrix

  // The largest magnitude, or NaN.
  %none = tensor.from_elements %zero : tensor<f64>
  %maximum = linalg.generic {indexing_maps = [#each, #all],
                             iterator_types = ["reduction", "reduction"]}
      ins(%input : !matrix) outs(%none : tensor<f64>) {
  ^bb0(%entry: f64, %before: f64):
    %magnitude = math.absf %entry : f64
    %after = arith.maximumf %before, %magnitude : f64
    linalg.yield %after : f64
  } -> tensor<f64>
  %largest = tensor.extract %maximum[] : tensor<f64>
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %isFinite = arith.cmpf olt, %largest, %infinity : f64

  // Scale it to about 2^480, exactly: no sum of squares overflows, and as few
  // as possible underflow. The whole factor may not fit an f64, but its root,
  // of biased exponent 1023 + (1023 + 480 - exponent) / 2, does.
  %c1_i64 = arith.constant 1 : i64
  %mantissaBits = arith.constant 52 : i64
  %bias = arith.constant 1774 : i64
  %bits = arith.bitcast %largest : f64 to i64
  %exponent = arith.shrui %bits, %mantissaBits : i64
  %half = arith.shrui %exponent, %c1_i64 : i64
  %rootExponent = arith.subi %bias, %half : i64
  %rootBits = arith.shli %rootExponent, %mantissaBits : i64
  %root = arith.bitcast %rootBits : i64 to f64
  %scaled = linalg.generic {indexing_maps = [#each],
                            iterator_types = ["parallel", "parallel"]}
      outs(%input : !matrix) {
  ^bb0(%entry: f64):
    %once = arith.mulf %entry, %root : f64
    %twice = arith.mulf %once, %root : f64
    linalg.yield %twice : f64
  } -> !matrix

  // Rows count as orthogonal within the rounding of their dot product.
  %epsilon = arith.constant 0x3CB0000000000000 : f64
  %columns_i64 = arith.index_cast %columns : index to i64
  %columns_f64 = arith.sitofp %columns_i64 : i64 to f64
  %growth = math.sqrt %columns_f64 : f64
  %slack = arith.mulf %epsilon, %growth : f64

  // Sweep over all pairs of rows until none rotates.
  %maxSweeps = arith.constant 60 : index
  %orthogonal, %unconverged = scf.for %sweep = %c0 to %maxSweeps step %c1
      iter_args(%a0 = %scaled, %goesOn = %isFinite) -> (!matrix, i1) {
    %end = arith.select %goesOn, %rows, %c0 : index
    %swept:2 = scf.for %p = %c0 to %end step %c1
        iter_args(%a1 = %a0, %rotated1 = %false) -> (!matrix, i1) {
      %next = arith.addi %p, %c1 : index
      %paired:2 = scf.for %q = %next to %rows step %c1
          iter_args(%a2 = %a1, %rotated2 = %rotated1) -> (!matrix, i1) {
        %pp, %qq, %pq = scf.for %k = %c0 to %columns step %c1
            iter_args(%pp0 = %zero, %qq0 = %zero, %pq0 = %zero)
            -> (f64, f64, f64) {
          %x = tensor.extract %a2[%p, %k] : !matrix
          %y = tensor.extract %a2[%q, %k] : !matrix
          %xx = arith.mulf %x, %x : f64
          %yy = arith.mulf %y, %y : f64
          %xy = arith.mulf %x, %y : f64
          %pp1 = arith.addf %pp0, %xx : f64
          %qq1 = arith.addf %qq0, %yy : f64
          %pq1 = arith.addf %pq0, %xy : f64
          scf.yield %pp1, %qq1, %pq1 : f64, f64, f64
        }
        %pLength = math.sqrt %pp : f64
        %qLength = math.sqrt %qq : f64
        %lengths = arith.mulf %pLength, %qLength : f64
        %bound = arith.mulf %lengths, %slack : f64
        %overlap = math.absf %pq : f64
        %isSkew = arith.cmpf ogt, %overlap, %bound : f64
        %areNonzero = arith.cmpf ogt, %lengths, %zero : f64
        %rotates = arith.andi %isSkew, %areNonzero : i1
        %a3 = scf.if %rotates -> !matrix {
          // tan = 2pq / (d + sign(d) hypot(d, 2pq)) for d = qq - pp, with
          // both terms first divided by the larger.
          %difference = arith.subf %qq, %pp : f64
          %gap = math.absf %difference : f64
          %unit = arith.maximumf %gap, %overlap : f64
          %d = arith.divf %difference, %unit : f64
          %g = arith.divf %pq, %unit : f64
          %h = arith.addf %g, %g : f64
          %dd = arith.mulf %d, %d : f64
          %hh = arith.mulf %h, %h : f64
          %squares = arith.addf %dd, %hh : f64
          %hypot = math.sqrt %squares : f64
          %signed = math.copysign %hypot, %d : f64
          %divisor = arith.addf %d, %signed : f64
          %tan = arith.divf %h, %divisor : f64
          %tan2 = arith.mulf %tan, %tan : f64
          %sec2 = arith.addf %one, %tan2 : f64
          %sec = math.sqrt %sec2 : f64
          %cos = arith.divf %one, %sec : f64
          %sin = arith.mulf %cos, %tan : f64
          %turned = scf.for %k = %c0 to %columns step %c1
              iter_args(%a4 = %a2) -> !matrix {
            %x = tensor.extract %a4[%p, %k] : !matrix
            %y = tensor.extract %a4[%q, %k] : !matrix
            %xCos = arith.mulf %x, %cos : f64
            %xSin = arith.mulf %x, %sin : f64
            %yCos = arith.mulf %y, %cos : f64
            %ySin = arith.mulf %y, %sin : f64
            %newX = arith.subf %xCos, %ySin : f64
            %newY = arith.addf %xSin, %yCos : f64
            %a5 = tensor.insert %newX into %a4[%p, %k] : !matrix
            %a6 = tensor.insert %newY into %a5[%q, %k] : !matrix
            scf.yield %a6 : !matrix
          }
          scf.yield %turned : !matrix
        } else {
          scf.yield %a2 : !matrix
        }
        %rotated3 = arith.ori %rotated2, %rotates : i1
        scf.yield %a3, %rotated3 : !matrix, i1
      }
      scf.yield %paired#0, %paired#1 : !matrix, i1
    }
    scf.yield %swept#0, %swept#1 : !matrix, i1
  }

  // The squares of the singular values, and the largest of them.
  %empty = tensor.empty(%rows) : tensor<?xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<?xf64>)
      -> tensor<?xf64>
  %spectrum = linalg.generic {indexing_maps = [#each, #row],
                              iterator_types = ["parallel", "reduction"]}
      ins(%orthogonal : !matrix) outs(%zeros : tensor<?xf64>) {
  ^bb0(%entry: f64, %before: f64):
    %square = arith.mulf %entry, %entry : f64
    %after = arith.addf %before, %square : f64
    linalg.yield %after : f64
  } -> tensor<?xf64>
  %topSquare = scf.for %p = %c0 to %rows step %c1
      iter_args(%before = %zero) -> f64 {
    %square = tensor.extract %spectrum[%p] : tensor<?xf64>
    %after = arith.maximumf %before, %square : f64
    scf.yield %after : f64
  }

  // Nothing is above a NaN threshold.
  %top = math.sqrt %topSquare : f64
  %relative = arith.mulf %rtol, %top : f64
  %atolOnce = arith.mulf %atol, %root : f64
  %absolute = arith.mulf %atolOnce, %root : f64
  %greater = arith.maximumf %absolute, %relative : f64
  %threshold = arith.maximumf %greater, %zero : f64
  %count = scf.for %p = %c0 to %rows step %c1
      iter_args(%before = %c0) -> index {
    %square = tensor.extract %spectrum[%p] : tensor<?xf64>
    %value = math.sqrt %square : f64
    %counts = arith.cmpf ogt, %value, %threshold : f64
    %increment = arith.select %counts, %c1, %c0 : index
    %after = arith.addi %before, %increment : index
    scf.yield %after : index
  }
  return %count, %isFinite : index, i1
}
)mlir";

func::FuncOp tx::createRankSolver(SymbolTable &symbols, Location loc) {
  OwningOpRef<Operation *> parsed =
      parseSourceString(kSolver, ParserConfig(loc.getContext()));
  auto solver = cast<func::FuncOp>(parsed.release());
  solver.walk([&](Operation *op) { op->setLoc(loc); });
  solver.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(loc);
  });
  symbols.insert(solver);
  return solver;
}
