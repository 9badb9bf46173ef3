# tensorx_add_tool(<name> <function of Tools.h> <source>... LINK <library>...)
function(tensorx_add_tool name entry)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name}-code OBJECT ${ARG_UNPARSED_ARGUMENTS})
  tensorx_use_mlir(${name}-code)
  target_precompile_headers(${name}-code REUSE_FROM TensorXPrecompiled)
  target_include_directories(${name}-code PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name}-code PUBLIC ${ARG_LINK})

  add_executable(${name} Main.cpp)
  tensorx_set_defaults(${name})
  target_compile_definitions(${name} PRIVATE TENSORX_TOOL=${entry})
  if(TARGET TensorXBundle)
    target_link_libraries(TensorXBundle PRIVATE ${name}-code)
    target_link_libraries(${name} PRIVATE TensorXBundle)
    tensorx_install_in_package(${name} bin ../lib)
  else()
    target_link_libraries(${name} PRIVATE ${name}-code)
    tensorx_install_tool(${name})
  endif()
endfunction()

tensorx_add_tool(tensor-opt tensorOpt
  tensor-opt/tensor-opt.cpp
  LINK TensorXPipelines TensorXSupport)

tensorx_add_tool(tensor-run tensorRun
  tensor-run/Statistics.cpp
  tensor-run/tensor-run.cpp
  LINK TensorXExecution TensorXReference TensorXRuntimeStatic)
# It reports more than the C interface does, from the runtime's own headers.
set_source_files_properties(tensor-run/Statistics.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/runtime"
  COMPILE_OPTIONS -fexceptions
  SKIP_PRECOMPILE_HEADERS ON)

tensorx_add_tool(tensor-lsp-server tensorLspServer
  tensor-lsp-server/tensor-lsp-server.cpp
  LINK TensorXPipelines TensorXSupport)

tensorx_add_tool(tensor-compile tensorCompile
  tensor-compile/Header.cpp
  tensor-compile/Link.cpp
  tensor-compile/tensor-compile.cpp
  LINK TensorXExecution)
add_dependencies(tensor-compile TensorXRuntime)
cmake_path(GET CMAKE_C_COMPILER FILENAME c_compiler)
# A wheel runs on other machines than the one that built it.
if(TARGET TensorXBundle)
  set(c_compiler cc)
endif()
set_source_files_properties(tensor-compile/tensor-compile.cpp PROPERTIES
  COMPILE_DEFINITIONS "TENSORX_C_COMPILER=\"${c_compiler}\"")

# A plugin must share its host's copy of MLIR.
if(TARGET MLIR AND TARGET LLVM AND NOT TENSORX_STATIC_TOOLS)
  add_subdirectory(plugin)
endif()
