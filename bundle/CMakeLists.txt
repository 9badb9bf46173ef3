add_library(TensorXPlainCompiler STATIC Compiler.cpp ConvertElements.cpp OpProgram.cpp)
tensorx_use_mlir(TensorXPlainCompiler)
target_precompile_headers(TensorXPlainCompiler REUSE_FROM TensorXPrecompiled)
target_link_libraries(TensorXPlainCompiler PUBLIC TensorXExecution)
target_include_directories(TensorXPlainCompiler INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")

if(NOT (TENSORX_BUILD_PYTHON AND TENSORX_STATIC_TOOLS))
  return()
endif()

# One copy of LLVM serves the Python package and its tools. Frameworks bring
# LLVMs of their own, which must not meet this one, so it is not exported.
add_library(TensorXBundle SHARED
  $<TARGET_OBJECTS:TensorXPlainCompiler> $<TARGET_OBJECTS:TensorXRuntimeStatic>)
tensorx_set_defaults(TensorXBundle)
# The C library ends a thread with the shared unwinder, which a static copy cannot continue.
target_link_libraries(TensorXBundle
  PUBLIC TensorXRuntimeHeaders
  PRIVATE TensorXPlainCompiler TensorXRuntimeStatic gcc_s)
target_include_directories(TensorXBundle INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_options(TensorXBundle PRIVATE
  LINKER:-Bsymbolic "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
set_target_properties(TensorXBundle PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Everything that the wheel's component needs.
add_custom_target(tensorx-package)

# tensorx_install_in_package(<target> <folder> <the bundle's folder, seen from there>)
function(tensorx_install_in_package target folder to_bundle)
  add_dependencies(tensorx-package ${target})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_bundle}")
  install(TARGETS ${target} DESTINATION tensorx/${folder} COMPONENT Python EXCLUDE_FROM_ALL)
endfunction()

tensorx_install_in_package(TensorXBundle lib .)
# What the libraries of tensor-compile need. A wheel cannot hold links.
install(FILES $<TARGET_FILE:TensorXRuntime> DESTINATION tensorx/lib COMPONENT Python EXCLUDE_FROM_ALL)
tensorx_install_runtime_headers(tensorx/include COMPONENT Python EXCLUDE_FROM_ALL)
