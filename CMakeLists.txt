cmake_minimum_required(VERSION 3.24)

# Before project(), which would otherwise settle on no build type.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

project(skepu VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Skeleton programming for C++20, on cores, GPUs and clusters")

include(GNUInstallDirs)
include(cmake/SkepuBackends.cmake)
include(cmake/SkepuJoin.cmake)
include(cmake/SkepuWarnings.cmake)
include(cmake/SkepuAddExecutable.cmake)

option(SKEPU_CHECKED "Range-check proxies, and evaluate SKEPU_CHECK, in all that links skepu" OFF)
option(SKEPU_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SKEPU_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SKEPU_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SKEPU_BUILD_TOOLS "Build skepu-bench" ${PROJECT_IS_TOP_LEVEL})
option(SKEPU_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

find_package(ZLIB 1.2.9 QUIET)
if(ZLIB_FOUND)
  message(STATUS "skepu: .gz and .npz files: on (zlib ${ZLIB_VERSION_STRING})")
else()
  message(STATUS "skepu: .gz and .npz files: off. They need zlib (zlib1g-dev on Debian and Ubuntu)")
endif()

add_subdirectory(src)

if(PROJECT_IS_TOP_LEVEL OR SKEPU_BUILD_TESTS OR SKEPU_BUILD_BENCH OR SKEPU_BUILD_TOOLS)
  skepu_enable_kernels()
endif()

if(SKEPU_INSTALL)
  include(cmake/SkepuInstall.cmake)
endif()
if(SKEPU_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SKEPU_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(SKEPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SKEPU_BUILD_BENCH)
  add_subdirectory(bench)
endif()
