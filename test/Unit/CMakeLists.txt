find_package(GTest REQUIRED)

tensorx_add_program(CompilerTests BuilderTest.cpp PlanningTest.cpp
  LINK TensorXConversion GTest::gtest_main)
target_include_directories(CompilerTests PRIVATE "${PROJECT_SOURCE_DIR}/lib")
set_target_properties(CompilerTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/gtest")
add_dependencies(tensorx-test-depends CompilerTests)
