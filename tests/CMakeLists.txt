# A folder for each layer of the library, from the lowest up. support/ has what they share.

# nvcc would give its own -O to the host compiler last, where no target could override it.
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
  set(SKEPU_USES_NVCC ON)
  string(TOUPPER "CMAKE_CUDA_FLAGS_${CMAKE_BUILD_TYPE}" flags)
  string(REGEX REPLACE "(^| )-O" "\\1-Xcompiler=-O" ${flags} "${${flags}}")
endif()

# Lowers the host compiler's level, since optimising is most of a test's compile time.
function(skepu_set_host_optimisation target level)
  set(for_host "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-Xarch_host >")
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:SHELL:${for_host}${level}>")
endfunction()

# Nearly half of nvcc's time goes to optimising and assembling kernels. Unoptimised PTX gets the same
# errors from the compiler, and project/every_skeleton.cpp is still assembled.
option(SKEPU_QUICK_TEST_KERNELS "Compile the tests' kernels quickly, where no GPU will run them" OFF)
if(SKEPU_QUICK_TEST_KERNELS AND SKEPU_USES_NVCC AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  string(APPEND CMAKE_CUDA_FLAGS " -Ofc=max")
endif()

find_package(GTest QUIET)
if(GTest_FOUND)
  foreach(folder support runtime device memory containers io tune exec bind patterns skeletons lib cluster stand_in mark)
    add_subdirectory(${folder})
  endforeach()
else()
  message(STATUS "skepu: GoogleTest was not found (libgtest-dev), so its tests are left out")
endif()

add_subdirectory(project)
