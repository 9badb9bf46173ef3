tensorx_add_library(TensorXTxUtils
  TensorBuilders.cpp
  LINK TensorXTxDialect)
