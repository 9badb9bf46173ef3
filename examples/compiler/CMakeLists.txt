cmake_minimum_required(VERSION 3.25)
project(MyCompiler LANGUAGES CXX)

find_package(TensorX REQUIRED)
add_executable(my-compiler main.cpp)
target_link_libraries(my-compiler PRIVATE TensorX::Compiler)
