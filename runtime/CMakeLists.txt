set(quoted_ptx "")
foreach(module GroupKernels RankKernels)
  set(ptx "${PROJECT_BINARY_DIR}/runtime/${module}.ptx")
  add_custom_command(OUTPUT "${ptx}" "${ptx}.inc"
    COMMAND "${TENSORX_CLANG}" --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib
            --cuda-feature=+ptx81 -ffreestanding -fno-exceptions -ffp-contract=off
            -std=c++17 -O2 -S -I "${CMAKE_CURRENT_SOURCE_DIR}" -MD -MF "${ptx}.d"
            "${CMAKE_CURRENT_SOURCE_DIR}/cuda/${module}.cpp" -o "${ptx}"
    COMMAND "${CMAKE_COMMAND}" "-DFILE=${ptx}" -P "${PROJECT_SOURCE_DIR}/cmake/QuoteFile.cmake"
    DEPENDS cuda/${module}.cpp
    DEPFILE "${ptx}.d"
    COMMENT "Compiling ${module} to PTX"
    VERBATIM)
  list(APPEND quoted_ptx "${ptx}.inc")
endforeach()
add_custom_target(TensorXRuntimePtx DEPENDS ${quoted_ptx})

add_library(TensorXRuntimeHeaders INTERFACE)
target_include_directories(TensorXRuntimeHeaders INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${TENSORX_DLPACK_INCLUDE_DIR}>"
  $<INSTALL_INTERFACE:include>)
tensorx_export(TensorXRuntimeHeaders Runtime)

# tensorx_add_runtime(<name> <sanitizers>): the tests build sanitized copies.
function(tensorx_add_runtime name sanitizers)
  set(sources
    core/Call.cpp
    core/Context.cpp
    core/Error.cpp
    core/Layout.cpp
    core/RankProblem.cpp
    core/Scratch.cpp
    core/Support.cpp
    cpu/Lapack.cpp
    cpu/MatrixRank.cpp
    cpu/ThreadPool.cpp
    cuda/Device.cpp
    cuda/DeviceMemory.cpp
    cuda/Driver.cpp
    cuda/GroupEntries.cpp
    cuda/GroupKernels.cpp
    cuda/MatrixRank.cpp
    cuda/RankKernels.cpp
    cuda/Solver.cpp
    emulator/Block.cpp
    emulator/Driver.cpp
    emulator/Launch.cpp
    emulator/Machine.cpp
    emulator/Solver.cpp)
  list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/")
  add_library(${name} STATIC ${sources})
  tensorx_set_defaults(${name})
  add_dependencies(${name} TensorXRuntimePtx)
  # GCC does not know the kernels' `#pragma unroll`.
  target_compile_options(${name} PRIVATE -Wno-unknown-pragmas)
  target_include_directories(${name} PRIVATE
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" "${PROJECT_BINARY_DIR}/runtime")
  target_link_libraries(${name} PUBLIC TensorXRuntimeHeaders Threads::Threads ${CMAKE_DL_LIBS})
  if(sanitizers)
    target_compile_options(${name} PRIVATE -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  endif()
endfunction()

tensorx_add_runtime(TensorXRuntimeStatic "")
set_target_properties(TensorXRuntimeStatic PROPERTIES OUTPUT_NAME TensorXRuntime)

# Compiled libraries and the programs that call them must share one runtime.
add_library(TensorXRuntime SHARED $<TARGET_OBJECTS:TensorXRuntimeStatic>)
tensorx_set_defaults(TensorXRuntime)
target_link_libraries(TensorXRuntime
  PUBLIC TensorXRuntimeHeaders
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(TensorXRuntime PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
# A runtime serves every earlier ABI version, so the name never changes.
set_target_properties(TensorXRuntime PROPERTIES
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# Its users need no C++ compiler.
set_property(TARGET TensorXRuntime PROPERTY INTERFACE_COMPILE_FEATURES)
tensorx_export(TensorXRuntime Runtime)
