//===- Masks.cpp - What compiled code calls for masks ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "cpu/Masks.h"
#include "api/Context.h"
#include "core/Layout.h"
#include "cuda/Masks.h"

#include <algorithm>
#include <optional>

using namespace tensorx::runtime;

static_assert(FlatView::kMaxRank == TX_MAX_RANK);

static FlatView flatten(const DLTensor &tensor) {
  FlatView view = {};
  view.address = reinterpret_cast<uintptr_t>(tensor.data);
  view.sizes[0] = 1;
  for (int dim = 0; dim < tensor.ndim; ++dim) {
    int64_t size = tensor.shape[dim];
    if (size == 1)
      continue;
    int64_t stride = tensor.strides[dim] * getElementBytes(tensor);
    if (view.rank > 0 && view.strides[view.rank - 1] == stride * size)
      size *= view.sizes[--view.rank];
    view.sizes[view.rank] = size;
    view.strides[view.rank++] = stride;
  }
  view.rank = std::max(view.rank, 1);
  return view;
}

/// `mask` has entries.
static MaskScan describeMask(const DLTensor &mask) {
  MaskScan scan = {};
  scan.mask = flatten(mask);
  scan.numEntries = countElements(mask);
  scan.rank = mask.ndim;
  std::copy_n(mask.shape, mask.ndim, scan.extents);
  return scan;
}

static bool isOnDevice(const DLTensor &tensor) {
  return tensor.device.device_type == kDLCUDA ||
         tensor.device.device_type == kDLCUDAManaged;
}

static int64_t countPlaces(TxContext &context, const DLTensor &mask) {
  if (countElements(mask) == 0)
    return 0;
  context.schedules.begin(nullptr);
  return isOnDevice(mask)
             ? countOnDevice(context.getOwnKernels(), describeMask(mask))
             : countOnHost(context, context.threads, describeMask(mask));
}

TxStatus txCountMask(TxContext *context, const DLTensor *mask,
                     const char *location, int64_t *count) {
  return context->guard([&] {
    *count = locate(location, [&] { return countPlaces(*context, *mask); });
  });
}

TxStatus txCountArgument(TxContext *context, int64_t position,
                         const char *location, int64_t *count) {
  return context->guard([&] {
    int64_t &known = context->maskCounts[position];
    if (known < 0) {
      const DLTensor &mask =
          context->requireData(static_cast<int32_t>(position));
      known = locate(location, [&] {
        // The shape function runs before the call's own submission begins.
        std::optional<Device::Submission> submission;
        if (isOnDevice(mask))
          submission.emplace(context->getDevice());
        return countPlaces(*context, mask);
      });
    }
    *count = known;
  });
}

TxStatus txScanMask(TxContext *context, const DLTensor *mask,
                    const DLTensor *source, const DLTensor *result,
                    const char *location) {
  if (countElements(*mask) == 0 || countElements(*result) == 0)
    return TxSuccess;
  MaskScan scan = describeMask(*mask);
  if (source) {
    scan.source = flatten(*source);
    scan.elementBytes = static_cast<int>(getElementBytes(*source));
  }
  scan.result = reinterpret_cast<uintptr_t>(result->data);
  scan.capacity = result->shape[result->ndim - 1];
  scan.step = result->strides[result->ndim - 1] * getElementBytes(*result);
  scan.pitch = result->strides[0] * getElementBytes(*result);
  return context->guard([&] {
    locate(location, [&] {
      if (isOnDevice(*mask))
        scanOnDevice(context->getOwnKernels(), scan);
      else
        scanOnHost(*context, context->threads, scan);
    });
  });
}
