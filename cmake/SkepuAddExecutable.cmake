# The commands below keep these policies, whichever version the user's project asks for.
cmake_policy(VERSION 3.24)

# The target is asked, not a variable, because it is the same in every folder that can see it.
function(_skepu_has_cuda result)
  get_target_property(definitions skepu::headers INTERFACE_COMPILE_DEFINITIONS)
  if("SKEPU_CUDA" IN_LIST definitions)
    set(${result} ON PARENT_SCOPE)
  else()
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

# Turns on CMake's CUDA language, if the library has the CUDA back end.
macro(skepu_enable_kernels)
  _skepu_has_cuda(_skepu_cuda)
  if(_skepu_cuda AND NOT CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit REQUIRED QUIET)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
    endif()
    if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
      set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
    endif()
    enable_language(CUDA)
  endif()
  # CMake before 3.25.2 does not know that nvcc has C++20. Where the host compiler's default is
  # C++14, as Clang 14's is, it would put -std=c++17 after the library's flag.
  if(_skepu_cuda AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA"
     AND NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endmacro()

# skepu_add_executable(<name> <source>...)
#
# Adds a program that links skepu::skepu and lands in bin/ of the build folder. With the CUDA back
# end its .cpp files are compiled by nvcc, so that they can use a GPU; without, all its files are
# compiled as plain C++. It is a macro because CMake enables a language only at file scope: to call
# it from a function, first call skepu_enable_kernels() outside. A file's language holds for every
# target of its folder, so a file that must stay with the host compiler belongs in a library.
macro(skepu_add_executable name)
  skepu_enable_kernels()
  _skepu_add_executable(${name} ${ARGN})
endmacro()

function(_skepu_add_executable name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE skepu::skepu)
  if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  endif()
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "\\.(cpp|cc|cxx|cu)$")
  _skepu_has_cuda(has_cuda)
  if(has_cuda)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
  else()
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
