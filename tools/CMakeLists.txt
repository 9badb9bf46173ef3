tensorx_add_program(tensor-opt
  tensor-opt/tensor-opt.cpp
  LINK TensorXPipelines TensorXSupport)

tensorx_add_program(tensor-run
  tensor-run/tensor-run.cpp
  LINK TensorXExecution TensorXReference TensorXRuntimeStatic)

add_subdirectory(tensor-compile)


