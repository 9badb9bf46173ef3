# Finds LLVM, MLIR and DLPack. The target TensorXUpstream carries the first two.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "TensorX needs MLIR 22, but ${MLIR_DIR} is ${LLVM_PACKAGE_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)

find_path(TENSORX_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_program(TENSORX_CLANG NAMES clang++ HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED
  DOC "Compiles the runtime's kernels to PTX")
find_package(Threads REQUIRED)

add_library(TensorXUpstream INTERFACE)
target_include_directories(TensorXUpstream SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(TensorXUpstream INTERFACE -fno-rtti)
endif()

if(TARGET MLIR AND TARGET LLVM AND NOT TENSORX_STATIC_TOOLS)
  target_link_libraries(TensorXUpstream INTERFACE MLIR LLVM)
  return()
endif()

# The archives are named by path: their imported targets depend on libLLVM.so
# wherever LLVM was built with it.
file(GLOB mlir_archives "${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a")
list(FILTER mlir_archives EXCLUDE REGEX "Test|CAPI|MlirOptMain|TableGen|Tblgen")
execute_process(
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-config" --link-static --libfiles
          native nvptx orcjit passes linker ipo bitwriter frontendopenmp
  OUTPUT_VARIABLE llvm_archives COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
target_link_libraries(TensorXUpstream INTERFACE
  -Wl,--start-group ${mlir_archives} ${llvm_archives} -Wl,--end-group
  $<$<BOOL:${LLVM_ENABLE_ZLIB}>:-l:libz.a> $<$<BOOL:${LLVM_ENABLE_ZSTD}>:-l:libzstd.a>
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(TensorXUpstream INTERFACE
  -Wl,--gc-sections -s -static-libstdc++ -static-libgcc)
