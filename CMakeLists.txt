cmake_minimum_required(VERSION 3.25)
project(TensorX VERSION 0.1.0 LANGUAGES C CXX)

option(TENSORX_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENSORX_BUILD_PYTHON "Build the Python package into python/ of the build tree" OFF)
option(TENSORX_STATIC_TOOLS "Link the tools so that they run without LLVM installed" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(TensorXUpstream)
include(TensorXTargets)

# Generated headers land under the same tensorx/ prefix as the written ones.
add_subdirectory(include "${PROJECT_BINARY_DIR}/include/tensorx")
add_subdirectory(runtime)
add_subdirectory(lib)
add_subdirectory(tools)
if(TENSORX_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(TENSORX_BUILD_TESTS)
  add_subdirectory(test)
endif()
