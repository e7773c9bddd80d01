# A user's project whose CUDA compiler is Clang.
cmake_minimum_required(VERSION 3.24)
project(with_clang LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(skepu REQUIRED)
skepu_add_executable(with_clang main.cpp)
