# skepu::fast is the library. skepu::skepu adds the flags that keep a * b + c from being fused, so
# that every back end rounds alike.
add_library(skepu_fast)
add_library(skepu::fast ALIAS skepu_fast)
set_target_properties(skepu_fast PROPERTIES
  EXPORT_NAME fast OUTPUT_NAME skepu POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
skepu_set_warnings(skepu_fast)

# Adds the .cpp files of some folders, as one unit.
function(add_folders name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  # The files that call CUDA hold no kernel. So the host compiler builds them, and the library suits
  # every architecture.
  if(NOT SKEPU_ENABLE_CUDA)
    list(FILTER sources EXCLUDE REGEX "^device/cuda/|/cublas.cpp$")
  endif()
  if(NOT SKEPU_ENABLE_MPI)
    list(REMOVE_ITEM sources cluster/mpi_wire.cpp)
  endif()
  skepu_join(sources ${name} ${sources})
  target_sources(skepu_fast PRIVATE ${sources})
endfunction()

add_folders(runtime runtime cluster)
add_folders(device device device/cuda device/emulated)
add_folders(diagnosis device/faults device/observe)
add_folders(memory memory containers)
add_folders(io io lib lib/blas)
add_folders(primitives host cuda)
add_folders(tune tune tune/calls)
add_folders(exec exec exec/* bind patterns)

# The second folder holds the file `skepu`, which cannot lie beside the folder of that name.
target_include_directories(skepu_fast
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/skepu/compat>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/skepu/compat>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(skepu_fast PUBLIC cxx_std_20)
target_compile_options(skepu_fast PRIVATE
  -fno-semantic-interposition "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
target_link_libraries(skepu_fast PUBLIC Threads::Threads)
target_link_libraries(skepu_fast PRIVATE ${CMAKE_DL_LIBS}) # For NVML, and the tool that NVTX loads.

find_package(nlohmann_json 3.9 QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "skepu needs nlohmann_json 3.9 or later. Install it (nlohmann-json3-dev on "
                      "Debian and Ubuntu), or name its prefix in CMAKE_PREFIX_PATH.")
endif()
# Only its headers are used, and only here, so an installed copy does not depend on it.
target_include_directories(skepu_fast SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)

# Only the unit that calls zlib sees the macro, so finding zlib later rebuilds nothing else.
if(ZLIB_FOUND)
  set_property(SOURCE io/compression.cpp ${CMAKE_CURRENT_BINARY_DIR}/joined/io.cpp
               APPEND PROPERTY COMPILE_DEFINITIONS SKEPU_ZLIB)
  target_link_libraries(skepu_fast PRIVATE ZLIB::ZLIB)
endif()

set(nvcc "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>")
# The standard is a flag, not the feature cuda_std_20. CMake knows that only from 3.25.2, and
# refuses it for a plain C++ target in a folder whose sibling has enabled CUDA.
target_compile_options(skepu_fast INTERFACE
  "$<${nvcc}:-std=c++20;--extended-lambda;--Werror=cross-execution-space-call>")

# Only for users' code: nothing that is compiled here depends on it.
if(SKEPU_CHECKED)
  target_compile_definitions(skepu_fast INTERFACE SKEPU_CHECKED)
endif()

if(SKEPU_ENABLE_OPENMP)
  target_compile_definitions(skepu_fast PUBLIC SKEPU_OPENMP)
  target_link_libraries(skepu_fast PUBLIC OpenMP::OpenMP_CXX)
  target_compile_options(skepu_fast INTERFACE "$<${nvcc}:-Xcompiler=${OpenMP_CXX_FLAGS}>")
endif()

if(SKEPU_ENABLE_CUDA)
  target_compile_definitions(skepu_fast PRIVATE "SKEPU_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
  target_compile_definitions(skepu_fast PUBLIC SKEPU_CUDA SKEPU_HYBRID)
  target_link_libraries(skepu_fast PUBLIC CUDA::cudart_static)
endif()

if(SKEPU_ENABLE_MPI)
  target_compile_definitions(skepu_fast PUBLIC SKEPU_MPI)
  target_link_libraries(skepu_fast PUBLIC MPI::MPI_CXX)
endif()

# The library's own code tests for NaN and infinity, whatever flags the enclosing project has. The
# link option keeps a shared library from setting flush-to-zero in every program that loads it.
target_compile_options(skepu_fast PRIVATE -ffp-contract=off -fno-fast-math)
target_link_options(skepu_fast PRIVATE -fno-fast-math -fno-unsafe-math-optimizations)

add_library(skepu_skepu INTERFACE)
add_library(skepu::skepu ALIAS skepu_skepu)
set_target_properties(skepu_skepu PROPERTIES EXPORT_NAME skepu)
target_link_libraries(skepu_skepu INTERFACE skepu_fast)

# With this macro, core/equal_bits.hpp refuses -ffast-math and the parts of it that a compiler
# announces. Flags that no macro reveals are overridden instead.
target_compile_definitions(skepu_skepu INTERFACE SKEPU_EQUAL_BITS)
target_compile_options(skepu_skepu INTERFACE
  "$<${nvcc}:--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true>")

# Gives flags to the host compiler of a user's target, also where nvcc drives it.
function(add_host_flags condition)
  foreach(flag IN LISTS ARGN)
    target_compile_options(skepu_skepu INTERFACE
      "$<$<AND:${condition},$<COMPILE_LANGUAGE:CXX>>:${flag}>"
      "$<$<AND:${condition},${nvcc}>:-Xcompiler=${flag}>")
  endforeach()
endfunction()

add_host_flags(1 -ffp-contract=off)
add_host_flags("$<CXX_COMPILER_ID:Clang>"
  -fno-associative-math -fno-reciprocal-math -fsigned-zeros -fno-approx-func)
target_link_options(skepu_skepu INTERFACE # Or the program would start with flush-to-zero.
  "$<$<LINK_LANG_AND_ID:CXX,Clang>:-fno-unsafe-math-optimizations>")
# GCC 12.1 and 12.2 vectorise a complex product with vfmaddsub despite -ffp-contract=off. Only
# turning off the vectoriser, or every instruction set with that instruction, prevents it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(version "$<CXX_COMPILER_VERSION>")
  add_host_flags(
    "$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:${version},12>,$<VERSION_LESS:${version},12.3>"
    -mno-fma -mno-fma4 -mno-avx512f)
endif()
