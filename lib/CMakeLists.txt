add_subdirectory(Dialect/Tx/IR)
add_subdirectory(Dialect/Tx/Transforms)
add_subdirectory(Dialect/TxPlan/IR)
add_subdirectory(Dialect/TxPlan/Transforms)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(Support)
add_subdirectory(Reference)
add_subdirectory(Execution)

# The shared runtime, so that a program which also links TensorX::Runtime has one copy.
add_library(TensorXCompiler INTERFACE)
target_link_libraries(TensorXCompiler INTERFACE TensorXExecution TensorXReference TensorXRuntime)
tensorx_export(TensorXCompiler Compiler)
