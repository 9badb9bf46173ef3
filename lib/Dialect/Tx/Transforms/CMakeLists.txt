tensorx_add_library(TensorXTxTransforms
  DropGuards.cpp
  InlineCalls.cpp
  Simplify.cpp
  VerifySupported.cpp
  LINK TensorXTxDialect)
