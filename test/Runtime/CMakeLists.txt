find_package(GTest REQUIRED)

set(sources CallTest.cpp EmulatorTest.cpp FaultTest.cpp LayoutTest.cpp MatrixRankTest.cpp
  MemoryTest.cpp Program.cpp Stream.cpp StreamsTest.cpp ThreadsTest.cpp ViewsTest.cpp)
if(CUDAToolkit_FOUND)
  list(APPEND sources CudaHeadersTest.cpp)
endif()
add_library(TensorXRuntimeCases OBJECT ${sources})
tensorx_set_defaults(TensorXRuntimeCases)
target_compile_options(TensorXRuntimeCases PRIVATE -O1)
target_include_directories(TensorXRuntimeCases PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_include_directories(TensorXRuntimeCases SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(TensorXRuntimeCases PUBLIC
  TensorXPlainCompiler TensorXExecution GTest::gmock_main)

# The same cases run on a copy of the runtime and the emulator for each set of sanitizers.
function(tensorx_add_runtime_tests name sanitizers)
  tensorx_add_runtime(TensorXRuntime${name} ${sanitizers})
  add_executable(Runtime${name}Tests)
  target_link_libraries(Runtime${name}Tests PRIVATE TensorXRuntimeCases TensorXRuntime${name})
  set_target_properties(Runtime${name}Tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/gtest")
  add_dependencies(tensorx-test-depends Runtime${name}Tests)
endfunction()

tensorx_add_runtime_tests(Address address,undefined)
tensorx_add_runtime_tests(Thread thread)

add_library(TensorXHeadersAsC OBJECT HeadersAsC.c)
target_link_libraries(TensorXHeadersAsC PRIVATE TensorXRuntimeHeaders)
add_dependencies(tensorx-test-depends TensorXHeadersAsC)
