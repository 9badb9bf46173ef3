//===- Launcher.cpp - Kernels and their launches --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TxPlanToGPU/Launcher.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tx;

/// Kernel parameters may take 32,764 bytes, and only ptxas would notice more.
static constexpr int64_t kMaxTableWords = 32764 / 8;
static constexpr int64_t kMaxBlocks = std::numeric_limits<int32_t>::max();

void Launcher::launch(StringRef name, ArrayRef<Job> given,
                      int64_t pointsPerThread, KernelBody emitBody) {
  // Each job adds two words of its own: its blocks, and the first of them.
  int64_t numJobs = given.size();
  int64_t numWords = ArgumentTable(given).getNumWords() + 2 * numJobs;
  if (numWords > kMaxTableWords && numJobs > 1) {
    size_t half = given.size() / 2;
    launch(name, given.take_front(half), pointsPerThread, emitBody);
    launch(name, given.drop_front(half), pointsPerThread, emitBody);
    return;
  }

  SmallVector<Job, 0> jobs(given);
  Index total = 0;
  for (Job &job : jobs) {
    Index blocks =
        min(ceilDiv(job.nest.countPoints(), kThreadsPerBlock * pointsPerThread),
            kMaxBlocks / numJobs);
    job.extras.append({blocks, total});
    total = total + blocks;
  }
  ArgumentTable table(jobs);
  gpu::GPUFuncOp kernel = createKernel(name, table, emitBody);
  Value frame = host.getFrame(b, table.getNumWords());
  table.store(b, frame);
  Value one = Index(1).materialize(b);
  gpu::KernelDim3 grid = {total.materialize(b), one, one};
  gpu::KernelDim3 block = {Index(kThreadsPerBlock).materialize(b), one, one};
  gpu::LaunchFuncOp::create(b, kernel, grid, block, Value(), frame);
}

/// The last job whose first block is not after `block`. That passes over jobs
/// with no blocks.
Index Launcher::findJob(const ArgumentTable &table, Value words,
                        const Index &block) {
  Index job = 0, last = table.getNumJobs() - 1;
  for (int64_t step = static_cast<int64_t>(
           llvm::bit_floor<uint64_t>(table.getNumJobs() - 1));
       step > 0; step /= 2) {
    Index candidate = min(job + step, last);
    job = select(table.loadLast(b, words, candidate) <= block, candidate, job);
  }
  return job;
}

gpu::GPUFuncOp Launcher::createKernel(StringRef name,
                                      const ArgumentTable &table,
                                      KernelBody emitBody) {
  OpBuilder::InsertionGuard guard(b);
  b.clearInsertionPoint();
  auto kernel = gpu::GPUFuncOp::create(
      b, ("txKernel_" + name).str(),
      b.getFunctionType(b.getType<LLVM::LLVMPointerType>(), {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel.setKnownBlockSize(ArrayRef<int32_t>{kThreadsPerBlock, 1, 1});

  Type tableType = LLVM::LLVMArrayType::get(
      b.getI64Type(), std::max<int64_t>(table.getNumWords(), 1));
  kernel.setArgAttr(0, LLVM::LLVMDialect::getByValAttrName(),
                    TypeAttr::get(tableType));

  b.setInsertionPointToEnd(&kernel.getBody().front());
  Value words = kernel.getArgument(0);
  Index block(b, gpu::BlockIdOp::create(b, gpu::Dimension::x).getResult());
  Index thread(b, gpu::ThreadIdOp::create(b, gpu::Dimension::x).getResult());
  Job job = table.load(b, words, findJob(table, words, block));
  Index firstBlock = job.extras.pop_back_val();
  Index numBlocks = job.extras.pop_back_val();
  emitBody(job, {(block - firstBlock) * kThreadsPerBlock + thread,
                 numBlocks * kThreadsPerBlock});
  gpu::ReturnOp::create(b);

  size_t numKnown = kernels.size();
  Operation *shared = shareKernel(kernel, kernels);
  if (kernels.size() > numKnown)
    insertKernel(shared);
  return cast<gpu::GPUFuncOp>(shared);
}

void Launcher::insertKernel(Operation *kernel) {
  if (!symbols) {
    OpBuilder builder(b.getContext());
    Attribute target = NVVM::NVVMTargetAttr::get(b.getContext(), /*optLevel=*/3,
                                                 "nvptx64-nvidia-cuda",
                                                 chip.name, chip.ptxFeature);
    module = gpu::GPUModuleOp::create(builder, host.getModule().getLoc(),
                                      "txKernels", ArrayRef(target));
    host.insert(module);
    host.getModule()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                              builder.getUnitAttr());
    symbols.emplace(module);
  }
  symbols->insert(kernel);
}
