tensorx_add_library(TensorXConversion
  GPUToRuntime/EmbedPTX.cpp
  GPUToRuntime/EmulateKernels.cpp
  GPUToRuntime/KernelsToNVVM.cpp
  GPUToRuntime/Launches.cpp
  HostToLLVM/EmitEntryPoints.cpp
  HostToLLVM/HostToLLVM.cpp
  TensorToTx/InsertSlice.cpp
  TensorToTx/Scatter.cpp
  TensorToTx/TensorToTx.cpp
  TxPlanToCPU/TxPlanToCPU.cpp
  TxPlanToGPU/TxPlanToGPU.cpp
  TxPlanToRuntime/CallingConvention.cpp
  TxPlanToRuntime/Transfers.cpp
  TxPlanToRuntime/TxPlanToRuntime.cpp
  TxToLinalg/ConcatAndSplit.cpp
  TxToLinalg/MatrixRank.cpp
  TxToLinalg/RankSolver.cpp
  TxToLinalg/Scatter.cpp
  TxToLinalg/Selections.cpp
  TxToLinalg/SetValue.cpp
  TxToLinalg/TxToLinalg.cpp
  TxToTxPlan/Reads.cpp
  TxToTxPlan/Selections.cpp
  TxToTxPlan/TxToTxPlan.cpp
  TxToTxPlan/UpstreamOps.cpp
  TxToTxPlan/Writes.cpp
  LINK TensorXCodegen TensorXTxUtils)
target_include_directories(TensorXConversion PRIVATE
  "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/lib")
