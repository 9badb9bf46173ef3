set(TENSORX_TEST_PYTHON python3 CACHE STRING "The Python, with NumPy and ml_dtypes, for tests")
find_program(TENSORX_LIT NAMES lit llvm-lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_package(CUDAToolkit QUIET)
add_custom_target(tensorx-test-depends)
add_dependencies(tensorx-test-depends tensorx-tools)
if(TENSORX_BUILD_PYTHON)
  add_dependencies(tensorx-test-depends TensorXPython)
endif()

# tensorx_add_suite(<directory> <config> <target>): Integration/ is one suite for each target.
function(tensorx_add_suite directory config target)
  configure_file(lit.site.cfg.py.in "${directory}/lit.site.cfg.py" @ONLY)
  set(suites "${suites} \"${CMAKE_CURRENT_BINARY_DIR}/${directory}\"" PARENT_SCOPE)
endfunction()

tensorx_add_suite(main lit.cfg.py "")
foreach(target reference cpu cuda-emulated cuda)
  tensorx_add_suite(${target} lit.cfg.py ${target})
endforeach()

add_subdirectory(Runtime)
add_subdirectory(Unit)
add_subdirectory(Fuzz)
tensorx_add_suite(gtest gtest.cfg.py "")

file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/bin/tensorx-lit"
  CONTENT "#!/bin/sh\nexec \"${TENSORX_LIT}\" --succinct --verbose \"$@\"${suites}\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
add_custom_target(check-tensorx COMMAND "${PROJECT_BINARY_DIR}/bin/tensorx-lit" USES_TERMINAL)
add_dependencies(check-tensorx tensorx-test-depends)
