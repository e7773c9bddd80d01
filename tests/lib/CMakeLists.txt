# skepu::util, skepu::filter and skepu::randomize.

add_plain_objects(library_objects functions_test.cpp)
add_kernel_objects(library_kernel_objects kernels_test.cpp randomize_test.cpp)
add_test_program(library_tests library_objects library_kernel_objects)
add_suite(library_host library_tests FILTER "-*/CUDA*")
add_suites_on_devices(library library_tests 3 FILTER "*/CUDA*")

# skepu::portable, against MPFR.

find_library(SKEPU_MPFR mpfr)
find_path(SKEPU_MPFR_FOLDER mpfr.h)
if(SKEPU_MPFR AND SKEPU_MPFR_FOLDER)
  add_kernel_objects(elementary_calls OPTIMISED portable/calls.cpp)
  add_kernel_objects(standard_name_objects portable/standard_test.cpp)
  add_plain_objects(elementary_objects OPTIMISED portable/elementary_test.cpp)
  target_include_directories(elementary_objects SYSTEM PRIVATE ${SKEPU_MPFR_FOLDER})
  add_test_program(portable_tests elementary_calls standard_name_objects elementary_objects ${SKEPU_MPFR})
  add_suite(portable_accuracy portable_tests FILTER "-Backends*:Gpu*")
  add_suites_on_instruction_sets(portable portable_tests)
  add_suites_on_devices(portable portable_tests 3 FILTER "*/CUDA*")
  add_suite(portable_exhaustive_gpu portable_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
else()
  add_skipped_entry(portable "MPFR was not found (libmpfr-dev)" portable)
endif()

# skepu::complex and skepu::blas, against OpenBLAS.

add_plain_objects(blas_objects
  blas/arguments_test.cpp blas/compare_test.cpp blas/complex_test.cpp blas/cost_test.cpp blas/openblas.cpp
  blas/problem.cpp blas/rotations_test.cpp blas/values_test.cpp)
target_link_libraries(blas_objects PUBLIC test_openblas)
add_kernel_objects(blas_calls blas/perform.cpp)
add_test_program(blas_tests blas_objects blas_calls allocation_count_objects operator_new_objects)
add_suite(blas_host blas_tests FILTER "-*/CUDA*:Device*" ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(blas blas_tests 3 FILTER "*/CUDA*:Device*")

# gemm, the rest of BLAS level 3, and the Foreign skeleton.

add_library(marking_cblas MODULE level3/marking_cblas.cpp)
skepu_set_warnings(marking_cblas)
add_kernel_objects(level3_calls level3/calls.cpp)
add_plain_objects(level3_problems OPTIMISED level3/problem.cpp)

# This program links no BLAS, so that gemm has to load the one that the build found.
add_plain_objects(level3_objects level3/foreign_test.cpp level3/gemm_test.cpp level3/routines_test.cpp)
target_compile_definitions(level3_objects PRIVATE
  $<TARGET_PROPERTY:test_openblas,INTERFACE_COMPILE_DEFINITIONS>
  SKEPU_TEST_MARKING_CBLAS="$<TARGET_FILE:marking_cblas>")
add_test_program(level3_tests level3_calls level3_problems level3_objects ${CMAKE_DL_LIBS})
add_dependencies(level3_tests marking_cblas)
add_suite(level3_host level3_tests FILTER "-*/CUDA*:Device*:Capped*:Gpu*")
add_suite(level3_emulated level3_tests FILTER "*/CUDA*:Device*" ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
add_suite(level3_emulated_capped level3_tests FILTER "Capped*"
          ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_DEVICE_MEMORY=1M)
add_suite(level3_gpu level3_tests FILTER "*/CUDA*:Device*:Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0,0,0)

add_plain_objects(level3_openblas_objects level3/openblas_test.cpp)
target_link_libraries(level3_openblas_objects PUBLIC test_openblas)
add_test_program(level3_openblas_tests level3_calls level3_problems level3_openblas_objects)
add_suite(level3_openblas level3_openblas_tests FILTER "*")
