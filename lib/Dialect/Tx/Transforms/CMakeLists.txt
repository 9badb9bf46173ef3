tensorx_add_library(TensorXTxTransforms
  CanonicalizeZeroSize.cpp
  DropGuards.cpp
  InlineCalls.cpp
  VerifySupported.cpp
  LINK TensorXTxDialect)
