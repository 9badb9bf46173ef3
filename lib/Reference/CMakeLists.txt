tensorx_add_library(TensorXReference
  Interpreter.cpp
  MatrixRank.cpp
  Scalar.cpp
  TxOps.cpp
  LINK TensorXTxDialect)
