tensorx_add_library(TensorXTxPlanDialect
  Piece.cpp
  TxPlanOps.cpp
  LINK TensorXTxDialect)
