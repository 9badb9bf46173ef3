tensorx_add_library(TensorXTxDialect
  Bytecode.cpp
  ConstantFoldingPatterns.cpp
  Index.cpp
  RefinementPatterns.cpp
  RewriteUtils.cpp
  SetValueRules.cpp
  ShapeContext.cpp
  ShapeRules.cpp
  SimplificationPatterns.cpp
  Subscript.cpp
  SubscriptSyntax.cpp
  TxDialect.cpp
  TxOps.cpp
  UpstreamShapeRules.cpp
  ZeroSizePatterns.cpp
  LINK TensorXSupport)
