//===- Dispatcher.cpp - Makes kernels, and runs them on threads -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxPlanToCPU/Dispatcher.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tx;

/// Bounds the stack that a table takes.
static constexpr size_t kMaxJobsPerCall = 1024;
/// What a band reads and writes fits in the cache of one core.
static constexpr int64_t kBandBytes = int64_t(64) * 1024;
/// Among many jobs, bands grow until it pays to look each job up.
static constexpr int64_t kBytesPerVisit = 2048;
/// They also grow to a whole row of each job, while each thread has this many.
static constexpr int64_t kMinBandsPerThread = 16;

Dispatcher::Dispatcher(ModuleOp module)
    : host(module), b(module.getLoc(), module.getContext()),
      independentAccesses(LLVM::AccessGroupAttr::get(module.getContext())) {}

Index Dispatcher::countThreads(const Index &bytes) {
  return toIndex(b, host.callForStatus(b, "txCountThreads", toWord(b, bytes)));
}

FunctionOpInterface Dispatcher::createKernel(StringRef name,
                                             KernelBody emitBody) {
  OpBuilder::InsertionGuard guard(b);
  b.clearInsertionPoint();
  Type index = b.getIndexType();
  auto kernel = func::FuncOp::create(
      b, ("txKernel_" + name).str(),
      b.getFunctionType({b.getType<LLVM::LLVMPointerType>(), index, index},
                        {}));
  kernel.setPrivate();
  entry = kernel.addEntryBlock();
  b.setInsertionPointToEnd(entry);
  emitBody(kernel.getArgument(0), {b, kernel.getArgument(1)},
           {b, kernel.getArgument(2)});
  if (std::exchange(hasStreamed, false))
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  func::ReturnOp::create(b);
  size_t numKnown = kernels.size();
  Operation *shared = shareKernel(kernel, kernels);
  if (kernels.size() > numKnown)
    host.insert(shared);
  return cast<FunctionOpInterface>(shared);
}

void Dispatcher::call(StringRef name, const ArgumentTable &table,
                      const Index &numTasks, const Index &bytes,
                      KernelBody emitBody) {
  if (numTasks.is(0))
    return;
  FunctionOpInterface kernel = createKernel(name, emitBody);
  Value frame = host.getFrame(b, table.getNumWords());
  table.store(b, frame);
  Value function =
      func::ConstantOp::create(b, kernel.getFunctionType(), kernel.getName());
  Value pointer =
      UnrealizedConversionCastOp::create(b, frame.getType(), function)
          .getResult(0);
  host.call(b, "txParallelFor",
            {pointer, frame, toWord(b, numTasks), toWord(b, bytes)});
}

void Dispatcher::run(StringRef name, const Job &job, const Index &numTasks,
                     const Index &bytes, RangeBody emitTasks) {
  ArgumentTable table(job);
  call(name, table, numTasks, bytes,
       [&](Value words, const Index &begin, const Index &end) {
         Job loaded = table.load(b, words, 0);
         emitTasks(loaded, begin, end);
       });
}

/// The first point of a band, out of `1 << depth`. Bands are whole rows if
/// there are enough of them.
static Index findBand(const LoopNest &nest, const Index &band,
                      const Index &depth) {
  Index numRows = 1, width = nest.loops.back().size;
  for (const Loop &loop : ArrayRef(nest.loops).drop_back())
    numRows = numRows * loop.size;
  Condition hasFewRows = (numRows >> depth) == 0;
  Index numUnits = select(hasFewRows, numRows * width, numRows);
  // `band * numUnits` could overflow.
  Index each = numUnits >> depth, rest = numUnits - (each << depth);
  return (band * each + ((band * rest) >> depth)) *
         select(hasFewRows, 1, width);
}

void Dispatcher::runInBands(StringRef name, ArrayRef<Job> jobs,
                            int64_t bytesPerPoint,
                            function_ref<void(Job &)> enter,
                            RangeBody emitPoints) {
  while (!jobs.empty()) {
    SmallVector<Job, 0> some(jobs.take_front(kMaxJobsPerCall));
    jobs = jobs.drop_front(some.size());
    Index numPoints = 0, width = 0;
    for (const Job &job : some) {
      numPoints = numPoints + job.nest.countPoints();
      width = width + job.nest.loops.back().size;
    }
    Index bytes = numPoints * bytesPerPoint;

    // The points of a single job are its tasks.
    if (some.size() == 1) {
      run(name, some.front(), numPoints, bytes,
          [&](Job &job, const Index &begin, const Index &end) {
            enter(job);
            emitPoints(job, begin, end);
          });
      continue;
    }

    auto numJobs = static_cast<int64_t>(some.size());
    Index rowBytes = min(width * bytesPerPoint, numJobs * kBandBytes);
    Index bandBytes = std::max(kBandBytes, kBytesPerVisit * numJobs);
    Index largest = min(rowBytes, bytes / kMinBandsPerThread);
    if (!(largest > bandBytes).isFalse()) {
      Index numBands = countThreads(bytes) * kMinBandsPerThread;
      bandBytes = max(min(rowBytes, bytes / numBands), bandBytes);
    }
    Index depth = ceilLog2(max(ceilDiv(bytes, bandBytes), 1));
    for (Job &job : some)
      job.extras.push_back(depth);
    ArgumentTable table(some);
    auto emitVisit = [&](Job job, const Index &band) {
      Index loadedDepth = job.extras.pop_back_val();
      enter(job);
      Index begin = findBand(job.nest, band, loadedDepth);
      emitPoints(job, begin, findBand(job.nest, band + 1, loadedDepth));
    };
    call(name, table, select(numPoints == 0, 0, 1 << depth), bytes,
         [&](Value words, const Index &begin, const Index &end) {
           emitFor(b, begin, end, 1, [&](const Index &band) {
             emitFor(b, 0, table.getNumJobs(), 1, [&](const Index &number) {
               emitVisit(table.load(b, words, number), band);
             });
           });
         });
  }
}

Index Dispatcher::allocateOnStack(int64_t bytes) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(entry);
  return toIndex(b, LLVM::AllocaOp::create(
                        b, b.getType<LLVM::LLVMPointerType>(), b.getI8Type(),
                        emitInt64(b, bytes), kCacheLineBytes));
}

void Dispatcher::stream(Value line, Value pointer) {
  LLVM::StoreOp::create(b, line, pointer, kCacheLineBytes, /*isVolatile=*/false,
                        /*isNonTemporal=*/true);
  hasStreamed = true;
}
