tensorx_add_library(TensorXExecution
  CallWithArrays.cpp
  CompiledModule.cpp
  Literal.cpp
  Npy.cpp
  LINK TensorXPipelines TensorXSupport)
