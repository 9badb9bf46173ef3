//===- CallWithArrays.cpp - Calls a function on host arrays ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tensorx/Execution/CompiledModule.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tx;

namespace {
/// The tensors of one call: its arguments, then its results.
class ArrayCall {
public:
  ArrayCall(TxContext *context, const TxFunction &function)
      : context(context), function(function) {}
  ArrayCall(const ArrayCall &) = delete;
  ArrayCall &operator=(const ArrayCall &) = delete;

  ~ArrayCall() {
    for (void *memory : deviceMemory)
      txDeviceRelease(context, memory);
  }

  llvm::Expected<SmallVector<Array>> run(FunctionType type,
                                         ArrayRef<Array> arguments) {
    if (!llvm::equal(arguments, type.getInputs(),
                     [](const Array &array, Type input) {
                       return isInstanceOf(array.getType(), input);
                     }))
      return makeError("the arguments do not fit ", type);
    for (const Array &argument : arguments)
      add(argument);
    // A mask may decide the shape of a result.
    if (!moveToDevice(0))
      return makeError(txContextError(context));
    if (llvm::Error error = addResults(type.getResults()))
      return error;
    if (!moveToDevice(arguments.size()) || !callAndWait(1) || !fetchResults())
      return makeError(txContextError(context));
    return SmallVector<Array>(ArrayRef(arrays).drop_front(arguments.size()));
  }

  /// Repeats the call that `run` made.
  llvm::Expected<Timing> time() {
    // A batch this long hides the clock, and the wait at its end.
    constexpr double kBatchSeconds = 0.02, kTotalSeconds = 1;
    constexpr size_t kMinBatches = 5;
    std::vector<double> samples;
    int64_t calls = 1;
    for (double total = 0;
         total < kTotalSeconds || samples.size() < kMinBatches;) {
      auto start = std::chrono::steady_clock::now();
      if (!callAndWait(calls))
        return makeError(txContextError(context));
      std::chrono::duration<double> taken =
          std::chrono::steady_clock::now() - start;
      total += taken.count();
      if (samples.empty() && taken.count() < kBatchSeconds)
        calls *= 2;
      else
        samples.push_back(taken.count() / static_cast<double>(calls));
    }
    llvm::sort(samples);
    return Timing{samples[samples.size() / 2], countBytes()};
  }

private:
  bool callAndWait(int64_t calls) {
    for (int64_t call = 0; call < calls; ++call)
      if (txCall(context, &function, tensors.data(),
                 tensors.data() + function.numArguments) != TxSuccess)
        return false;
    return txSynchronize(context) == TxSuccess;
  }

  int64_t countBytes() const {
    int64_t bytes = 0;
    for (auto [position, array] : llvm::enumerate(arrays))
      if (position < static_cast<size_t>(function.numArguments) ||
          function.parameters[position].inPlace < 0)
        bytes += array.getNumBytes();
    return bytes;
  }

  void add(const Array &array) {
    const TxParameter &parameter = function.parameters[arrays.size()];
    DLTensor &tensor = tensors.emplace_back();
    tensor.data = array.getData();
    tensor.device.device_type = static_cast<DLDeviceType>(parameter.deviceType);
    tensor.ndim = static_cast<int>(array.getRank());
    tensor.dtype = parameter.dtype;
    tensor.shape = const_cast<int64_t *>(array.getShape().data());
    arrays.push_back(array);
  }

  llvm::Error addResults(TypeRange types) {
    std::vector<int64_t> storage(types.size() * TX_MAX_RANK);
    if (txResultShapes(context, &function, tensors.data(), storage.data()) !=
        TxSuccess)
      return makeError(txContextError(context));
    const int64_t *extents = storage.data();
    for (Type type : types) {
      const TxParameter &parameter = function.parameters[arrays.size()];
      if (auto tensor = dyn_cast<RankedTensorType>(type))
        type = tensor.clone(ArrayRef(extents, parameter.rank));
      extents += parameter.rank;
      llvm::Expected<Array> array = parameter.inPlace < 0
                                        ? Array::allocate(type)
                                        : arrays[parameter.inPlace];
      if (!array)
        return makeError(function.location,
                         ": error: ", toString(array.takeError()));
      add(*array);
    }
    return llvm::Error::success();
  }

  bool isOnDevice(size_t position) const {
    return tensors[position].device.device_type == kDLCUDA;
  }

  bool moveToDevice(size_t first) {
    for (size_t position = first; position < tensors.size(); ++position) {
      DLTensor &tensor = tensors[position];
      const Array &array = arrays[position];
      bool isArgument = position < static_cast<size_t>(function.numArguments);
      if (int32_t argument = function.parameters[position].inPlace;
          !isArgument && argument >= 0) {
        tensor.data = tensors[argument].data;
      } else if (isOnDevice(position)) {
        if (txDeviceAllocate(context, array.getNumBytes(), &tensor.data) !=
            TxSuccess)
          return false;
        deviceMemory.push_back(tensor.data);
        if (isArgument && txCopyToDevice(context, tensor.data, array.getData(),
                                         array.getNumBytes()) != TxSuccess)
          return false;
      }
    }
    return true;
  }

  bool fetchResults() {
    for (size_t position = function.numArguments; position < arrays.size();
         ++position)
      if (isOnDevice(position) &&
          txCopyToHost(context, arrays[position].getData(),
                       tensors[position].data,
                       arrays[position].getNumBytes()) != TxSuccess)
        return false;
    return true;
  }

  TxContext *context;
  const TxFunction &function;
  SmallVector<Array> arrays;
  std::vector<DLTensor> tensors;
  std::vector<void *> deviceMemory;
};
} // namespace

llvm::Expected<SmallVector<Array>>
tx::callWithArrays(TxContext *context, const TxFunction &function,
                   FunctionType type, ArrayRef<Array> arguments) {
  return ArrayCall(context, function).run(type, arguments);
}

llvm::Expected<Timing> tx::timeWithArrays(TxContext *context,
                                          const TxFunction &function,
                                          FunctionType type,
                                          ArrayRef<Array> arguments) {
  ArrayCall call(context, function);
  if (llvm::Error error = call.run(type, arguments).takeError())
    return error;
  return call.time();
}
