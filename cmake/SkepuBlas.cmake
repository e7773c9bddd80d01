# Sets SKEPU_FOUND_CBLAS to the file that gemm loads on the host, or to nothing. Programs do not link
# it, since a BLAS starts its threads as soon as it is loaded.

include(CheckLibraryExists)

function(skepu_find_cblas result)
  find_package(BLAS QUIET)
  if(BLAS_LIBRARIES MATCHES "mkl_core") # MKL's layers cannot be loaded one by one, but mkl_rt can.
    set(BLA_VENDOR Intel10_64_dyn)
    find_package(BLAS QUIET)
  endif()
  list(FILTER BLAS_LIBRARIES INCLUDE REGEX "^/.*\\.so(\\.[0-9.]+)?$")
  set(CMAKE_REQUIRED_QUIET ON)
  set(${result} "" PARENT_SCOPE)
  foreach(library IN LISTS BLAS_LIBRARIES)
    string(MAKE_C_IDENTIFIER "SKEPU_CBLAS_IN${library}" has_cblas)
    check_library_exists("${library}" cblas_dgemm "" ${has_cblas})
    if(NOT ${has_cblas})
      continue()
    endif()
    # As a linker would, take the name that exists without the package for developers.
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    if(headers MATCHES "SONAME +([^\n]+)")
      cmake_path(REPLACE_FILENAME library ${CMAKE_MATCH_1})
    endif()
    set(${result} ${library} PARENT_SCOPE)
    break()
  endforeach()
endfunction()

skepu_find_cblas(SKEPU_FOUND_CBLAS)
if(SKEPU_FOUND_CBLAS)
  message(STATUS "skepu: gemm on the host: ${SKEPU_FOUND_CBLAS}")
else()
  message(STATUS "skepu: gemm on the host: skeletons. A shared CBLAS is quicker (libopenblas-dev on "
                 "Debian and Ubuntu); BLA_VENDOR chooses among several")
endif()
