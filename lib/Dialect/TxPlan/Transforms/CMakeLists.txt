tensorx_add_library(TensorXTxPlanTransforms
  BindResults.cpp
  BufferizableOpInterfaceImpl.cpp
  Bufferize.cpp
  ExportFunctions.cpp
  Fuse.cpp
  LegalizeScalars.cpp
  NarrowFloats.cpp
  Place.cpp
  ResolveStores.cpp
  UpdateChains.cpp
  LINK TensorXTxPlanDialect TensorXTxTransforms)
