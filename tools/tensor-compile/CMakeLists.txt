tensorx_add_program(tensor-compile
  Header.cpp
  Link.cpp
  tensor-compile.cpp
  LINK TensorXExecution)
add_dependencies(tensor-compile TensorXRuntime)
tensorx_install_tool(tensor-compile)

cmake_path(GET CMAKE_C_COMPILER FILENAME c_compiler)
set_source_files_properties(tensor-compile.cpp PROPERTIES
  COMPILE_DEFINITIONS "TENSORX_C_COMPILER=\"${c_compiler}\"")
