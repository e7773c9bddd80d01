# A folder for each layer of the library, from the lowest up. support/ has what they share.

# nvcc would give its own -O to the host compiler last, where no target could override it.
string(TOUPPER "CMAKE_CUDA_FLAGS_${CMAKE_BUILD_TYPE}" flags)
string(REGEX REPLACE "(^| )-O" "\\1-Xcompiler=-O" ${flags} "${${flags}}")

# Lowers the host compiler's level, since optimising is most of a test's compile time.
function(skepu_set_host_optimisation target level)
  set(option $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${level})
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${option}>)
endfunction()

find_package(GTest QUIET)
if(GTest_FOUND)
  foreach(folder support runtime device memory containers io tune exec bind patterns skeletons lib cluster stand_in)
    add_subdirectory(${folder})
  endforeach()
else()
  message(STATUS "skepu: GoogleTest was not found (libgtest-dev), so its tests are left out")
endif()

add_subdirectory(project)
