find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(TensorXPython NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tensorx
  native/Arrays.cpp
  native/Bindings.cpp
  native/Compile.cpp
  native/Contexts.cpp
  native/Dispatcher.cpp
  native/Numbers.cpp)
target_link_libraries(TensorXPython PRIVATE TensorXExecution TensorXRuntimeStatic)
target_compile_options(TensorXPython PRIVATE -Wall -Wextra -Wno-unused-parameter)
# Frameworks bring LLVMs of their own, which must not meet this one.
target_link_options(TensorXPython PRIVATE LINKER:--exclude-libs,ALL)
# The C library ends a thread with the shared unwinder, which a static copy cannot continue.
target_link_libraries(TensorXPython PRIVATE gcc_s)

set(package "${PROJECT_BINARY_DIR}/python/tensorx")
set_target_properties(TensorXPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${package}")
install(TARGETS TensorXPython LIBRARY DESTINATION tensorx COMPONENT Python EXCLUDE_FROM_ALL)

# With these links, the build tree's python/ is the whole package.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tensorx" tensorx/*.py)
file(MAKE_DIRECTORY "${package}")
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/tensorx/${module}" "${package}/${module}" SYMBOLIC)
endforeach()
