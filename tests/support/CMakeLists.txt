include(Functions.cmake)

add_plain_objects(test_support OPTIMISED backends.cpp checks.cpp printers.cpp process.cpp)
add_plain_objects(operator_new_objects OPTIMISED operator_new.cpp)
add_plain_objects(allocation_count_objects OPTIMISED allocation_count.cpp)
add_plain_objects(stencil_reference_objects OPTIMISED field_reference.cpp stencil_reference.cpp)
add_kernel_objects(test_calls OPTIMISED calls.cpp)
add_kernel_objects(test_stencil_calls OPTIMISED stencil_calls.cpp)
add_kernel_objects(test_field_calls field_calls.cpp)
if(SKEPU_USES_NVCC AND NOT SKEPU_QUICK_TEST_KERNELS)
  add_kernel_objects(test_debug_calls calls.cpp)
  target_compile_options(test_debug_calls PRIVATE -G -Xcompiler=-O0)
endif()

# An entry counts as skipped only if no test of it passed or failed.
add_plain_objects(outcome_objects outcomes.cpp)
add_test_program(outcomes outcome_objects)
add_test(NAME printers_skips COMMAND outcomes --gtest_filter=*Skips)
set_tests_properties(printers_skips PROPERTIES PASS_REGULAR_EXPRESSION "${SKEPU_ALL_SKIPPED}")
foreach(other Passes Fails)
  string(TOLOWER printers_skips_and_${other} name)
  add_test(NAME ${name} COMMAND outcomes --gtest_filter=*Skips:*${other})
  set_tests_properties(${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "\\] 2 tests from" FAIL_REGULAR_EXPRESSION "${SKEPU_ALL_SKIPPED}")
endforeach()

add_test_program(unit_tests)
add_suite(unit unit_tests FILTER "-*ThreadsTest.*" LABELS address)
add_suite(unit_threads unit_tests FILTER "*ThreadsTest.*" LABELS address threads)

add_test_program(engine_tests test_calls test_field_calls test_stencil_calls stencil_reference_objects)
add_suites_everywhere(engine engine_tests)
# A sanitizer is slow, so by default it takes only the back ends that split a call most.
add_suite(engine_split engine_tests FILTER "*/OpenMP3:*/CUDAAll:*/CUDACut:Host*-*HadStartedCuda"
          LABELS address repeat ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
# AddressSanitizer's allocator can hang in the child of a process whose other threads are busy.
add_suite(engine_devices engine_tests FILTER "Device*:Several*-DeviceFork*"
          LABELS address repeat ENVIRONMENT SKEPU_EMULATED_DEVICES=3)

add_test_program(skeleton_tests test_calls test_stencil_calls stencil_reference_objects)
add_suites_everywhere(skeletons skeleton_tests)

# OpenBLAS, the oracle for skepu::blas. This defines the macro SKEPU_TEST_HAS_OPENBLAS as 1 or 0, and
# with 1 gives <cblas.h>. Without it, those comparisons are skipped.
find_library(SKEPU_TEST_OPENBLAS_LIBRARY openblas)
find_path(SKEPU_TEST_OPENBLAS_FOLDER openblas_config.h PATH_SUFFIXES openblas)
add_library(test_openblas INTERFACE)
if(SKEPU_TEST_OPENBLAS_LIBRARY AND SKEPU_TEST_OPENBLAS_FOLDER)
  target_include_directories(test_openblas SYSTEM INTERFACE ${SKEPU_TEST_OPENBLAS_FOLDER})
  target_link_libraries(test_openblas INTERFACE ${SKEPU_TEST_OPENBLAS_LIBRARY})
  target_compile_definitions(test_openblas INTERFACE SKEPU_TEST_HAS_OPENBLAS=1)
else()
  target_compile_definitions(test_openblas INTERFACE SKEPU_TEST_HAS_OPENBLAS=0)
endif()
