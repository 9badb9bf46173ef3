add_library(TensorXPlugin MODULE Plugin.cpp)
tensorx_use_mlir(TensorXPlugin)
target_link_libraries(TensorXPlugin PRIVATE TensorXPipelines)
target_compile_definitions(TensorXPlugin PRIVATE TENSORX_VERSION="${PROJECT_VERSION}")
set_target_properties(TensorXPlugin PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
tensorx_install_tool(TensorXPlugin)
