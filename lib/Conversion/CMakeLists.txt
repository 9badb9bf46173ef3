tensorx_add_library(TensorXConversion
  Common/ArgumentTable.cpp
  Common/Elements.cpp
  Common/HostModule.cpp
  Common/LLVMLowering.cpp
  Common/LoopNest.cpp
  Common/Reducer.cpp
  Common/Scatter.cpp
  GPUToRuntime/EmbedPTX.cpp
  GPUToRuntime/EmulateKernels.cpp
  GPUToRuntime/KernelsToNVVM.cpp
  GPUToRuntime/Launches.cpp
  HostToLLVM/EmitEntryPoints.cpp
  HostToLLVM/HostToLLVM.cpp
  TxPlanToCPU/TxPlanToCPU.cpp
  TxPlanToGPU/Assemble.cpp
  TxPlanToGPU/Launcher.cpp
  TxPlanToGPU/Scatter.cpp
  TxPlanToGPU/TxPlanToGPU.cpp
  TxPlanToRuntime/CallingConvention.cpp
  TxPlanToRuntime/Transfers.cpp
  TxPlanToRuntime/TxPlanToRuntime.cpp
  TxToTxPlan/PutAlongAxis.cpp
  TxToTxPlan/TxToTxPlan.cpp
  TxToTxPlan/UpstreamOps.cpp
  LINK TensorXTxPlanDialect TensorXRuntimeHeaders)
target_include_directories(TensorXConversion PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
