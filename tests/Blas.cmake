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

add_plain_objects(blas_objects
  blas/arguments_test.cpp
  blas/compare_test.cpp
  blas/complex_test.cpp
  blas/cost_test.cpp
  blas/openblas.cpp
  blas/problem.cpp
  blas/rotations_test.cpp
  blas/values_test.cpp)
target_link_libraries(blas_objects PUBLIC test_openblas)
skepu_add_executable(blas_tests blas/perform.cpp)
finish_test_program(blas_tests blas_objects operator_new_objects)

add_suite(blas_host blas_tests FILTER "-*/CUDA*:Device*"
          LABELS skeletons ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(blas blas_tests 3 FILTER "*/CUDA*:Device*")
