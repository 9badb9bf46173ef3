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
  # A parent's default of `hidden` would leave the shared libraries with no exports.
  set_property(TARGET ${target} PROPERTY CXX_VISIBILITY_PRESET)
endfunction()

function(tensorx_use_mlir target)
  tensorx_set_defaults(${target})
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/prefix>" $<INSTALL_INTERFACE:include>)
  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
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

# tensorx_list_schedules(<variable> <table> <macro> <prefix>)
#
# Appends <prefix>X.cpp for each row X, so that a new schedule needs no line of CMake.
function(tensorx_list_schedules variable table macro prefix)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(STRINGS "${table}" rows REGEX "^${macro}\\(")
  list(TRANSFORM rows REPLACE "^[A-Z_]+\\(([A-Za-z0-9]+),.*" "${prefix}\\1.cpp")
  set(${variable} ${${variable}} ${rows} PARENT_SCOPE)
endfunction()

# tensorx_add_library(<name> <source>... [LINK <library>...])
function(tensorx_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  tensorx_use_mlir(${name})
  target_precompile_headers(${name} REUSE_FROM TensorXPrecompiled)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  add_dependencies(${name} TensorXIncGen)
  tensorx_export(${name} Compiler)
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
#
# Upstream's mlir_tablegen comes with modules that write to a parent's cache, and
# its dependency files break on a path with spaces.
add_custom_target(TensorXIncGen)
function(tensorx_tablegen definitions)
  file(GLOB_RECURSE all_definitions "${PROJECT_SOURCE_DIR}/include/*.td")
  set(includes "${PROJECT_BINARY_DIR}/prefix" ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  cmake_path(GET definitions PARENT_PATH directory)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${directory}")
  set(outputs "")
  foreach(job IN LISTS ARGN)
    separate_arguments(flags UNIX_COMMAND "${job}")
    list(POP_FRONT flags output)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${directory}/${output}")
    add_custom_command(OUTPUT "${output}"
      COMMAND ${MLIR_TABLEGEN_EXE} ${flags} ${includes} --write-if-changed
              "${CMAKE_CURRENT_SOURCE_DIR}/${definitions}" -o "${output}"
      DEPENDS ${MLIR_TABLEGEN_EXE} ${all_definitions}
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()
  string(MAKE_C_IDENTIFIER "TensorX_${definitions}" target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(TensorXIncGen ${target})
endfunction()
