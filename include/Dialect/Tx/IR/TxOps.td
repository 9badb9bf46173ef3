//===- TxOps.td - The ops of the tx dialect -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TENSORX_DIALECT_TX_IR_TXOPS_TD
#define TENSORX_DIALECT_TX_IR_TXOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tensorx/Dialect/Tx/IR/TxBase.td"

// An op whose verifier, inferred types, reified shapes and speculatability all
// follow from its entry in ShapeRules.h.
class Tx_TensorOp<string mnemonic, list<Trait> traits = []>
    : Op<Tx_Dialect, mnemonic, !listconcat(traits, [
        NoMemoryEffect, ConditionallySpeculatable,
        InferTypeOpAdaptorWithIsCompatible,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes"]>])> {
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Speculation::Speculatability getSpeculatability();
  }];
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyTensorOp(*this); }

    ::mlir::Speculation::Speculatability $cppClass::getSpeculatability() {
      return canFail(*this) ? ::mlir::Speculation::NotSpeculatable
                            : ::mlir::Speculation::Speculatable;
    }

    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder,
        ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      return reifyShapes(builder, *this, shapes);
    }

    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> location,
        Adaptor adaptor, ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return inferTypes(location, adaptor, types);
    }

    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange inferred,
                                            ::mlir::TypeRange declared) {
      return areCompatibleTensors(inferred, declared);
    }
  }];
}

def Tx_DefaultOutOfRange
    : DefaultValuedOptionalAttr<Tx_OutOfRangeAttr, "OutOfRange::Error">;

def Tx_ConcatOp : Tx_TensorOp<"concat"> {
  let summary = "Joins tensors along an axis";
  let description = [{
    The result holds the inputs one after another along `axis`.

    - (C1) There are 1 to 16,384 inputs, of one element type and one rank.
    - (C2) `axis` lies in `[-rank, rank)`, so the rank is at least 1.
    - (C3) The inputs' extents off the axis agree, in empty inputs too.

    ```mlir
    func.func @main() -> tensor<2x3xi32> {
      %a = arith.constant dense<[[1, 2], [4, 5]]> : tensor<2x2xi32>
      %b = arith.constant dense<[[3], [6]]> : tensor<2x1xi32>
      %r = tx.concat axis(-1) %a, %b
          : (tensor<2x2xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
      return %r : tensor<2x3xi32>
    }
    // Result: dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
    ```
  }];
  let arguments = (ins Variadic<Tx_Tensor>:$inputs, Tx_AxisAttr:$axis);
  let results = (outs Tx_Tensor:$result);
  let assemblyFormat = [{
    `axis` `(` $axis `)` $inputs attr-dict `:` functional-type($inputs, $result)
  }];
}

def Tx_SplitOp : Tx_TensorOp<"split"> {
  let summary = "Cuts a tensor along an axis";
  let description = [{
    The inverse of `tx.concat`, and so its gradient. Each size is a literal or
    an `index` value.

    - (C1) There are 1 to 16,384 sizes, and one result for each.
    - (C2) `axis` lies in `[-rank, rank)`.
    - (C3) No size is negative.
    - (C4) The sizes add up to the input's extent along the axis.

    ```mlir
    func.func @main() -> tensor<?xi32> {
      %x = arith.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi32>
      %n = arith.constant 2 : index
      %parts:2 = tx.split axis(0) %x sizes [3, %n]
          : (tensor<5xi32>) -> (tensor<3xi32>, tensor<?xi32>)
      return %parts#1 : tensor<?xi32>
    }
    // Result: dense<[4, 5]> : tensor<2xi32>
    ```
  }];
  let arguments = (ins Tx_Tensor:$input, Variadic<Index>:$sizes,
                       Tx_AxisAttr:$axis, DenseI64ArrayAttr:$static_sizes);
  let results = (outs Variadic<Tx_Tensor>:$parts);
  let assemblyFormat = [{
    `axis` `(` $axis `)` $input
    `sizes` custom<DynamicIndexList>($sizes, $static_sizes)
    attr-dict `:` functional-type($input, $parts)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Value":$input, "int64_t":$axis,
                   "::llvm::ArrayRef<::mlir::OpFoldResult>":$sizes)>
  ];
}

def Tx_GetValueOp : Tx_TensorOp<"get_value"> {
  let summary = "Reads the elements that a subscript selects";
  let description = [{
    The result is NumPy's `source[subscript]`. An entry of the subscript is one
    of these, and dimensions that are not named are taken whole:

    | Entry | Selects |
    |---|---|
    | `i` | one coordinate, and drops the dimension |
    | `start:end:step` | a slice; any part may be left out, and bounds clamp |
    | `...` | the dimensions that no other entry names |
    | `newaxis` | a new dimension of extent 1 |
    | `at(%i : type)` | the coordinates in an index tensor |
    | `at(%m : type)`, of `i1` | the places where a *mask* is true, in row-major order |

    Each number is a literal or an `index` value, and negative ones count from
    the end. A mask names as many dimensions as it has. Index tensors and the
    places of masks broadcast together, and an index beside them counts as a
    tensor of rank 0. The dimensions of that shape stand where these entries do
    if they are neighbors, and else come first.

    - (C1) The result has the element type of `source`.
    - (C2) The subscript has at most one `...` and names at most `rank`
      dimensions.
    - (C3) An index lies in `[-n, n)`, where `n` is its dimension's extent. So
      does each entry of an index tensor, unless `out_of_range` says otherwise,
      or the tensor has a rank and broadcasts to an empty shape.
    - (C4) No step is 0.
    - (C5) A mask has the extents of the dimensions that it names.
    - (C6) Index tensors and the places of masks broadcast together.

    In C++, a builder takes a `PaddleSlice`, and one takes `PaddleIndices`.

    ```mlir
    func.func @main() -> tensor<3x2xi32> {
      %x = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
      %i = arith.constant dense<[2, -1, 0]> : tensor<3xi64>
      %r = tx.get_value %x[at(%i : tensor<3xi64>), ::-1] {out_of_range = "skip"}
          : tensor<3x2xi32> -> tensor<3x2xi32>
      return %r : tensor<3x2xi32>
    }
    // Result: dense<[[6, 5], [0, 0], [2, 1]]> : tensor<3x2xi32>
    ```
  }];
  let arguments = (ins
    Tx_Tensor:$source, Variadic<Tx_SubscriptOperand>:$bounds,
    Tx_SubscriptAttr:$subscript, Tx_DefaultOutOfRange:$out_of_range);
  let results = (outs Tx_Tensor:$result);
  let assemblyFormat = [{
    $source `` custom<Subscript>($bounds, type($bounds), $subscript)
    attr-dict `:` type($source) `->` type($result)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Value":$source,
                   "const ::mlir::tx::PaddleSlice &":$slice)>,
    OpBuilder<(ins "::mlir::Value":$source,
                   "const ::mlir::tx::PaddleIndices &":$indices)>
  ];
}

def Tx_SetValueOp : Tx_TensorOp<"set_value"> {
  let summary = "Replaces the elements that a subscript selects";
  let description = [{
    The result is `dest` after NumPy's `dest[subscript] = value`. The subscript
    is that of `tx.get_value`, and each op is the other's gradient. A value that
    overlaps `dest` in memory acts as if it had been copied first.

    `reduce`, `include_self`, `unique_indices` and `deterministic` are those of
    `tx.put_along_axis`. The order of updates is that of the selected shape.

    - (C1) `value` has the element type of `dest`, and `reduce` takes that type.
    - (C2) The subscript has at most one `...` and names at most `rank`
      dimensions.
    - (C3) Indices are in range, as in `tx.get_value`.
    - (C4) No step is 0.
    - (C5) The surplus leading extents of `value` are 1, and the rest broadcasts
      to the selected shape, also when that is empty. A run-time extent of 1
      broadcasts like a static one.
    - (C6) A mask has the extents of the dimensions that it names.
    - (C7) Index tensors and the places of masks broadcast together.

    In C++, a builder takes a `PaddleSlice`: Paddle's `axes`, `starts`, `ends`,
    `steps`, `decrease_axes` and `none_axes`. Another takes `PaddleIndices`, the
    arguments of its `index_put`.

    ```mlir
    func.func @main() -> tensor<2x4xi32> {
      %x = arith.constant dense<0> : tensor<2x4xi32>
      %v = arith.constant dense<[1, 2]> : tensor<2xi32>
      %i = arith.constant dense<[0, 0]> : tensor<2xi64>
      %y = tx.set_value %v into %x[-1, ::-2] : tensor<2xi32> into tensor<2x4xi32>
      %r = tx.set_value reduce(add) %v into %y[at(%i : tensor<2xi64>), 0]
          : tensor<2xi32> into tensor<2x4xi32>
      return %r : tensor<2x4xi32>
    }
    // Result: dense<[[3, 0, 0, 0], [0, 2, 0, 1]]> : tensor<2x4xi32>
    ```
  }];
  let arguments = (ins
    Tx_Tensor:$value, Tx_Tensor:$dest, Variadic<Tx_SubscriptOperand>:$bounds,
    Tx_SubscriptAttr:$subscript,
    DefaultValuedOptionalAttr<Tx_ReductionAttr, "Reduction::Assign">:$reduce,
    DefaultValuedOptionalAttr<BoolAttr, "true">:$include_self,
    UnitAttr:$unique_indices, UnitAttr:$deterministic,
    Tx_DefaultOutOfRange:$out_of_range);
  let results = (outs Tx_Tensor:$result);
  let assemblyFormat = [{
    (`reduce` `(` custom<Reduction>($reduce)^ `)`)? $value `into`
    $dest `` custom<Subscript>($bounds, type($bounds), $subscript)
    attr-dict `:` type($value) `into`
    custom<DestAndResultType>(type($dest), type($result))
  }];
  let useCustomPropertiesEncoding = 1;
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$dest,
                   "const ::mlir::tx::PaddleSlice &":$slice)>,
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$dest,
                   "const ::mlir::tx::PaddleIndices &":$indices)>
  ];
}

def Tx_TakeAlongAxisOp : Tx_TensorOp<"take_along_axis"> {
  let summary = "Gathers elements along an axis";
  let description = [{
    Each position of the result takes the element of `source` at the same
    position, with the coordinate along `axis` replaced by the index there. A
    `source` or `indices` of rank 0 counts as shape `[1]`. The result has the
    rank of `indices`, and their extent along the axis.

    - (C1) The result has the element type of `source`.
    - (C2) `indices` has the rank of `source`, and `axis` lies in
      `[-rank, rank)`.
    - (C3) With `broadcast = true` (the default), `source` and `indices`
      broadcast with each other off the axis.
    - (C4) With `broadcast = false`, `indices` is no larger than `source` off
      the axis, and gives the result's shape.
    - (C5) An index lies in `[-n, n)`, where `n` is the extent of `source` along
      the axis, unless `out_of_range` says otherwise or the result is empty.

    ```mlir
    func.func @main() -> tensor<2x2xi32> {
      %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
      %i = arith.constant dense<[[-1, 0]]> : tensor<1x2xi64>
      %r = tx.take_along_axis axis(1) %x, %i
          : (tensor<2x3xi32>, tensor<1x2xi64>) -> tensor<2x2xi32>
      return %r : tensor<2x2xi32>
    }
    // Result: dense<[[3, 1], [6, 4]]> : tensor<2x2xi32>
    ```
  }];
  let arguments = (ins
    Tx_Tensor:$source, Tx_IndexTensor:$indices, Tx_AxisAttr:$axis,
    DefaultValuedAttr<BoolAttr, "true">:$broadcast,
    Tx_DefaultOutOfRange:$out_of_range);
  let results = (outs Tx_Tensor:$result);
  let assemblyFormat = [{
    `axis` `(` $axis `)` $source `,` $indices attr-dict
    `:` functional-type(operands, results)
  }];
}

def Tx_PutAlongAxisOp : Tx_TensorOp<"put_along_axis"> {
  let summary = "Scatters values along an axis";
  let description = [{
    Each position of `indices` sends its element of `values` to the slot of
    `dest` at the same position, with the coordinate along `axis` replaced by
    the index. A `dest` or `indices` of rank 0 counts as shape `[1]`.

    `reduce` says how a slot takes its updates:

    | `reduce` | The slot ends as |
    |---|---|
    | `assign` (default) | the last update in row-major order, on every target |
    | `add`, `mul` | the sum or product; integers wrap |
    | `mean` | that sum over the exact count; integers round down |
    | `amin`, `amax` | the least or greatest; NaN propagates |

    `include_self = false` drops the old value of the slots that are hit.
    `unique_indices` promises that no slot is hit twice; a broken promise leaves
    one of the candidates. Float updates may combine in any order, unless
    `deterministic` is set: then they combine in row-major order, and give the
    same bits on every run and target. `f16` and `bf16` accumulate in `f32`, and
    each slot is rounded to its type once, after a mean's division.

    - (C1) `values` has the element type of `dest`. Reductions other than
      `assign` take integers from 8 bits, `f16`, `bf16`, `f32` and `f64`, and
      `add` takes complex numbers too.
    - (C2) `indices` has the rank of `dest`, and `axis` lies in `[-rank, rank)`.
    - (C3) With `broadcast = true` (the default), `indices` broadcasts to the
      shape of `dest` with its own extent along the axis, and `values`
      broadcasts to that.
    - (C4) With `broadcast = false`, `indices` is no larger than `dest` off the
      axis, and no larger than `values` anywhere. `values` has the rank of
      `dest`, or rank 0. Surplus values are ignored.
    - (C5) An index lies in `[-n, n)`, where `n` is the extent of `dest` along
      the axis, unless `out_of_range` says otherwise.

    When `indices` has no elements, the result is `dest`, and only C1 and C2
    are checked.

    ```mlir
    func.func @main() -> tensor<3xi32> {
      %x = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
      %i = arith.constant dense<[0, -1, 0]> : tensor<3xi64>
      %v = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
      %r = tx.put_along_axis axis(0) reduce(add) %x, %i, %v {include_self = false}
          : (tensor<3xi32>, tensor<3xi64>, tensor<3xi32>) -> tensor<3xi32>
      return %r : tensor<3xi32>
    }
    // Result: dense<[4, 20, 2]> : tensor<3xi32>
    ```
  }];
  let arguments = (ins
      Tx_Tensor:$dest, Tx_IndexTensor:$indices, Tx_Tensor:$values,
      Tx_AxisAttr:$axis,
      DefaultValuedAttr<Tx_ReductionAttr, "Reduction::Assign">:$reduce,
      DefaultValuedAttr<BoolAttr, "true">:$include_self,
      DefaultValuedAttr<BoolAttr, "true">:$broadcast,
      UnitAttr:$unique_indices, UnitAttr:$deterministic,
      Tx_DefaultOutOfRange:$out_of_range);
  let results = (outs Tx_Tensor:$result);
  let assemblyFormat = [{
    `axis` `(` $axis `)` (`reduce` `(` custom<Reduction>($reduce)^ `)`)?
    $dest `,` $indices `,` $values attr-dict
    `:` functional-type(operands, results)
  }];
  let useCustomPropertiesEncoding = 1;
}

def Tx_MatrixRankOp : Tx_TensorOp<"matrix_rank", [AttrSizedOperandSegments]> {
  let summary = "Counts the singular values of matrices above a threshold";
  let description = [{
    `input` is `[batch..., m, n]`. Each result element counts the singular
    values of a matrix that lie strictly above a threshold, which is never below
    0: `tol`, or else `max(atol, rtol * largest)`. A missing `atol` is 0. A
    missing `rtol` is `eps * max(m, n)` where `atol` is 0, and 0 elsewhere.
    Tolerances are converted to the input's real type.

    `hermitian` reads only the lower triangle, and counts absolute eigenvalues.
    An empty input gives zeros and calls no solver.

    - (C1) `input` has rank 2 or more.
    - (C2) `tol` excludes `atol` and `rtol`.
    - (C3) The batch shape and the tolerances' shapes broadcast together, to the
      result's shape.
    - (C4) `hermitian` needs `m = n`, unless the input is empty.
    - (C5) The entries that are read are finite. They may have any magnitude.

    ```mlir
    func.func @main() -> tensor<2xi64> {
      %m = arith.constant dense<[[4.0, 0.0], [0.0, 0.5]]> : tensor<2x2xf32>
      %t = arith.constant dense<[0.25, 0.5]> : tensor<2xf32>
      %k = tx.matrix_rank %m tol(%t) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xi64>
      return %k : tensor<2xi64>
    }
    // Result: dense<[2, 1]> : tensor<2xi64>
    ```
  }];
  let arguments = (ins
      Tx_MatrixTensor:$input,
      Optional<Tx_ToleranceTensor>:$tol,
      Optional<Tx_ToleranceTensor>:$atol,
      Optional<Tx_ToleranceTensor>:$rtol,
      UnitAttr:$hermitian);
  let results = (outs Tx_RankTensor:$result);
  let assemblyFormat = [{
    $input (`tol` `(` $tol^ `)`)? (`atol` `(` $atol^ `)`)?
    (`rtol` `(` $rtol^ `)`)? attr-dict `:` functional-type(operands, results)
  }];
}

def Tx_RequireOp : Op<Tx_Dialect, "require", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless a condition holds";
  let description = [{
    When `condition` is false, the call returns a run-time error with this op's
    location and `message`, in which `{0}`, `{1}` and so on stand for the
    `numbers`. Unlike `cf.assert`, it never aborts.

    A rewrite that removes an op leaves that op's undecided constraints behind
    as `tx.require`, so that no error is lost.

    ```mlir
    func.func @main() -> index {
      %n = arith.constant 3 : index
      %limit = arith.constant 8 : index
      %fits = arith.cmpi sle, %n, %limit : index
      tx.require %fits, "{0} tokens do not fit in {1}"(%n, %limit)
      return %n : index
    }
    // Result: 3 : index
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<Index>:$numbers);
  let assemblyFormat = [{
    $condition `,` $message (`` `(` $numbers^ `)`)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
}

def Tx_RequireInRangeOp
    : Op<Tx_Dialect, "require_in_range", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless indices are in range";
  let description = [{
    When `condition` is true and an entry of `indices` lies outside
    `[-extent, extent)`, the call returns a run-time error with `message`, in
    which `{0}` stands for the entry and `{1}` for `extent`.

    A rewrite that removes an op leaves the checks of its index tensors behind
    in this form.

    ```mlir
    func.func @main() -> index {
      %i = arith.constant dense<[2, -3]> : tensor<2xi64>
      %n = arith.constant 3 : index
      %true = arith.constant true
      tx.require_in_range %i, %n if %true, "no token {0} among {1}" : tensor<2xi64>
      return %n : index
    }
    // Result: 3 : index
    ```
  }];
  let arguments = (ins Tx_IndexTensor:$indices, Index:$extent, I1:$condition,
                       StrAttr:$message);
  let assemblyFormat = [{
    $indices `,` $extent `if` $condition `,` $message attr-dict
    `:` type($indices)
  }];
}

def Tx_CountOp : Op<Tx_Dialect, "count", [Pure]> {
  let summary = "Counts the true entries of a mask";
  let description = [{
    This is the extent that a mask gives to a subscript's selection. In a
    compiled function, the mask must be an argument or a constant.

    ```mlir
    func.func @main() -> index {
      %m = arith.constant dense<[true, false, true]> : tensor<3xi1>
      %n = tx.count %m : tensor<3xi1>
      return %n : index
    }
    // Result: 2 : index
    ```
  }];
  let arguments = (ins Tx_MaskTensor:$mask);
  let results = (outs Index:$result);
  let assemblyFormat = "$mask attr-dict `:` type($mask)";
  let hasFolder = 1;
}

#endif // TENSORX_DIALECT_TX_IR_TXOPS_TD
