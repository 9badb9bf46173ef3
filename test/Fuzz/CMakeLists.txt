if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# tensorx_add_fuzzer(<name> <source>...): the sources are compiled again, with coverage.
function(tensorx_add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL SanitizerOptions.cpp ${ARGN})
  tensorx_use_mlir(${name})
  target_link_libraries(${name} PRIVATE TensorXTxDialect)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE -O1 ${flags})
  target_link_options(${name} PRIVATE ${flags})
endfunction()

set(lib "${PROJECT_SOURCE_DIR}/lib")
tensorx_add_fuzzer(fuzz-npy FuzzNpy.cpp "${lib}/Execution/Npy.cpp")
tensorx_add_fuzzer(fuzz-subscript FuzzSubscript.cpp
  "${lib}/Dialect/Tx/IR/SubscriptSyntax.cpp" "${lib}/Dialect/Tx/IR/SubscriptRules.cpp")
