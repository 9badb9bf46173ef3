tensorx_add_library(TensorXSupport
  Array.cpp
  Tool.cpp
  WriteFiles.cpp
  LINK TensorXTxDialect)
