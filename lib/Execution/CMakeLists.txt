tensorx_add_library(TensorXExecution
  CallWithArrays.cpp
  CompiledModule.cpp
  Literal.cpp
  Npy.cpp
  ObjectCode.cpp
  SourceFile.cpp
  LINK TensorXPipelines TensorXSupport)
