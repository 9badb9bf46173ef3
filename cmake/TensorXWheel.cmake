# The initial cache of a wheel's build. The wheel holds all of LLVM that it needs.
set(TENSORX_BUILD_PYTHON ON CACHE BOOL "")
set(TENSORX_STATIC_TOOLS ON CACHE BOOL "")
set(TENSORX_BUILD_TESTS OFF CACHE BOOL "")
set(TENSORX_INSTALL OFF CACHE BOOL "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")

# The same choices as ./dev makes: they build several times sooner than the system's defaults.
find_program(TENSORX_WHEEL_CLANG clang++-22)
find_program(TENSORX_WHEEL_LLD ld.lld-22)
if(TENSORX_WHEEL_CLANG AND TENSORX_WHEEL_LLD)
  set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
  set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "")
  foreach(kind EXE MODULE SHARED)
    set(CMAKE_${kind}_LINKER_FLAGS -fuse-ld=lld CACHE STRING "")
  endforeach()
endif()
