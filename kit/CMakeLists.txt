# The target tensorx-gpu-kit writes gpu-kit.tar.xz. docs/gpu-kit.md describes it.
if(NOT TARGET TensorXBundle)
  message(FATAL_ERROR "The GPU kit needs a wheel's settings: configure with -C cmake/TensorXWheel.cmake")
endif()
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)
find_package(GTest REQUIRED)
find_program(TENSORX_PATCHELF patchelf REQUIRED)

# The runtime's cases that run on a real GPU.
set(sources CallTest.cpp FaultTest.cpp MemoryTest.cpp Program.cpp Stream.cpp StreamsTest.cpp
  ThreadsTest.cpp ViewsTest.cpp)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/test/Runtime/")
add_executable(runtime-tests ${sources})
tensorx_set_defaults(runtime-tests)
target_compile_options(runtime-tests PRIVATE -O1)
target_include_directories(runtime-tests PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(runtime-tests PRIVATE TensorXBundle GTest::gmock_main)
target_link_options(runtime-tests PRIVATE -s)
set_target_properties(runtime-tests PROPERTIES INSTALL_RPATH "$ORIGIN/../python/tensorx/lib")
install(TARGETS runtime-tests DESTINATION bin COMPONENT Kit EXCLUDE_FROM_ALL)

add_custom_target(tensorx-gpu-kit
  COMMAND "${CMAKE_COMMAND}" -E env "CMAKE=${CMAKE_COMMAND}" "PYTHON=${Python_EXECUTABLE}"
          "PATCHELF=${TENSORX_PATCHELF}" "LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}"
          "${CMAKE_CURRENT_SOURCE_DIR}/assemble" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}"
  USES_TERMINAL VERBATIM)
add_dependencies(tensorx-gpu-kit tensorx-package runtime-tests)
