# A user's project. test_consumer.py builds it with each way of getting the library.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

macro(read_settings result)
  set(${result} "${CMAKE_CXX_COMPILER}|${CMAKE_CXX_FLAGS}|${CMAKE_CXX_STANDARD}|${CMAKE_BUILD_TYPE}")
endmacro()

read_settings(before)
if(INSTALLED)
  find_package(skepu 0.1 REQUIRED)
else()
  add_subdirectory(deps)
endif()
read_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "skepu changed the project's settings from ${before} to ${after}")
endif()

# Siblings, since CMake knows a language only in the folder that enabled it and in those below.
add_subdirectory(helper)
add_subdirectory(plain)
add_subdirectory(plugins)
if(MIXED_LEVELS)
  add_subdirectory(mixed)
endif()
