tensorx_add_program(tensor-opt
  tensor-opt/tensor-opt.cpp
  LINK TensorXPipelines TensorXSupport)
tensorx_install_tool(tensor-opt)

tensorx_add_program(tensor-run
  tensor-run/tensor-run.cpp
  LINK TensorXExecution TensorXReference TensorXRuntimeStatic)
tensorx_install_tool(tensor-run)

tensorx_add_program(tensor-lsp-server
  tensor-lsp-server/tensor-lsp-server.cpp
  LINK TensorXPipelines TensorXSupport)
tensorx_install_tool(tensor-lsp-server)

add_subdirectory(tensor-compile)

# A plugin must share its host's copy of MLIR.
if(TARGET MLIR AND TARGET LLVM AND NOT TENSORX_STATIC_TOOLS)
  add_subdirectory(plugin)
endif()
