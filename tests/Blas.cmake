# skepu::complex and skepu::blas, against OpenBLAS. Without it, those comparisons are skipped.

find_library(SKEPU_TEST_OPENBLAS_LIBRARY openblas)
find_path(SKEPU_TEST_OPENBLAS_FOLDER openblas_config.h PATH_SUFFIXES openblas)

# Defines the macro SKEPU_TEST_HAS_OPENBLAS as 1 or 0, and with 1 gives <cblas.h>.
add_library(test_openblas INTERFACE)
if(SKEPU_TEST_OPENBLAS_LIBRARY AND SKEPU_TEST_OPENBLAS_FOLDER)
  set(SKEPU_TEST_HAS_OPENBLAS ON)
  target_include_directories(test_openblas SYSTEM INTERFACE ${SKEPU_TEST_OPENBLAS_FOLDER})
  target_link_libraries(test_openblas INTERFACE ${SKEPU_TEST_OPENBLAS_LIBRARY})
else()
  set(SKEPU_TEST_HAS_OPENBLAS OFF)
endif()
target_compile_definitions(test_openblas INTERFACE
  SKEPU_TEST_HAS_OPENBLAS=$<BOOL:${SKEPU_TEST_HAS_OPENBLAS}>)

include(${CMAKE_CURRENT_LIST_DIR}/Level3.cmake OPTIONAL)
