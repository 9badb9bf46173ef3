# The functions that declare this project's libraries and programs.

# Sources include "tensorx/...", so include/ is seen through a link of that name.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/prefix")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/prefix/tensorx" SYMBOLIC)

function(tensorx_set_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-unused-parameter)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17
    CXX_EXTENSIONS OFF
    POSITION_INDEPENDENT_CODE ON
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

function(tensorx_use_mlir target)
  tensorx_set_defaults(${target})
  target_include_directories(${target} PUBLIC "${PROJECT_BINARY_DIR}/prefix")
  target_include_directories(${target} SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/include")
  target_link_libraries(${target} PUBLIC TensorXUpstream)
  # Without a timestamp in it, ccache can reuse what was built on the header.
  target_compile_options(${target} PRIVATE -fno-exceptions
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/Precompiled.cpp" CONTENT "")
add_library(TensorXPrecompiled OBJECT "${PROJECT_BINARY_DIR}/Precompiled.cpp")
tensorx_use_mlir(TensorXPrecompiled)
target_precompile_headers(TensorXPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>)

# tensorx_add_library(<name> <source>... [LINK <library>...])
function(tensorx_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  tensorx_use_mlir(${name})
  target_precompile_headers(${name} REUSE_FROM TensorXPrecompiled)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  add_dependencies(${name} TensorXIncGen)
endfunction()

# tensorx_add_program(<name> <source>... [LINK <library>...])
function(tensorx_add_program name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  tensorx_use_mlir(${name})
  # The precompiled header was built for libraries, and must see the same flags.
  target_compile_options(${name} PRIVATE -fPIC)
  target_precompile_headers(${name} REUSE_FROM TensorXPrecompiled)
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
endfunction()

# tensorx_tablegen(<file.td> "<output> <mlir-tblgen flag>..."...)
add_custom_target(TensorXIncGen)
function(tensorx_tablegen definitions)
  set(LLVM_TARGET_DEFINITIONS ${definitions})
  cmake_path(GET definitions PARENT_PATH directory)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${directory}")
  foreach(job IN LISTS ARGN)
    separate_arguments(flags UNIX_COMMAND "${job}")
    list(POP_FRONT flags output)
    cmake_path(APPEND directory "${output}" OUTPUT_VARIABLE output)
    mlir_tablegen(${output} ${flags}
      EXTRA_INCLUDES "${PROJECT_BINARY_DIR}/prefix" ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  endforeach()
  string(MAKE_C_IDENTIFIER "TensorX_${definitions}" target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(TensorXIncGen ${target})
endfunction()
