# Both the build and the installed package use this file, so that no exported
# target holds a path into LLVM.

# tensorx_import_upstream(<static>): defines TensorXUpstream, which carries LLVM
# and MLIR. Find MLIR and Threads first.
function(tensorx_import_upstream static)
  add_library(TensorXUpstream INTERFACE IMPORTED)
  target_include_directories(TensorXUpstream SYSTEM INTERFACE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(TensorXUpstream INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
  endif()

  if(TARGET MLIR AND TARGET LLVM AND NOT static)
    target_link_libraries(TensorXUpstream INTERFACE MLIR LLVM)
    return()
  endif()

  # The archives are named by path: their imported targets depend on libLLVM.so
  # wherever LLVM was built with it.
  file(GLOB mlir_archives "${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a")
  list(FILTER mlir_archives EXCLUDE REGEX "Test|CAPI|MlirOptMain|TableGen|Tblgen")
  execute_process(
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-config" --link-static --libfiles
            native nvptx orcjit passes linker ipo bitwriter frontendopenmp supportlsp
    OUTPUT_VARIABLE llvm_archives COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
  target_link_libraries(TensorXUpstream INTERFACE
    -Wl,--start-group ${mlir_archives} ${llvm_archives} -Wl,--end-group
    $<$<BOOL:${LLVM_ENABLE_ZLIB}>:-l:libz.a> $<$<BOOL:${LLVM_ENABLE_ZSTD}>:-l:libzstd.a>
    Threads::Threads ${CMAKE_DL_LIBS})
  if(static)
    target_link_options(TensorXUpstream INTERFACE
      -Wl,--gc-sections -s -static-libstdc++ -static-libgcc)
  endif()
endfunction()
