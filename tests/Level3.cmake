# gemm, the rest of BLAS level 3, and the Foreign skeleton.

add_library(marking_cblas MODULE level3/marking_cblas.cpp)
skepu_set_warnings(marking_cblas)

add_library(level3_calls OBJECT level3/calls.cpp)
target_link_libraries(level3_calls PUBLIC test_support)
skepu_set_warnings(level3_calls)
if(SKEPU_ENABLE_CUDA)
  set_source_files_properties(level3/calls.cpp PROPERTIES LANGUAGE CUDA)
endif()
add_plain_objects(level3_problems level3/problem.cpp)

# This program links no BLAS, so that gemm has to find one.
add_plain_objects(level3_objects
  level3/foreign_test.cpp level3/gemm_test.cpp level3/routines_test.cpp)
target_compile_definitions(level3_objects PRIVATE
  SKEPU_TEST_HAS_OPENBLAS=$<BOOL:${SKEPU_TEST_HAS_OPENBLAS}>
  SKEPU_TEST_MARKING_CBLAS="$<TARGET_FILE:marking_cblas>")
add_executable(level3_tests)
finish_test_program(level3_tests level3_calls level3_problems level3_objects ${CMAKE_DL_LIBS})
add_dependencies(level3_tests marking_cblas)

add_suite(level3_host level3_tests FILTER "-*/CUDA*:Device*:Capped*:Gpu*" LABELS skeletons)
add_suite(level3_emulated level3_tests FILTER "*/CUDA*:Device*"
          LABELS skeletons emulated ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
add_suite(level3_emulated_capped level3_tests FILTER "Capped*"
          LABELS skeletons emulated ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_DEVICE_MEMORY=1M)
add_suite(level3_gpu level3_tests FILTER "*/CUDA*:Device*:Gpu*"
          LABELS skeletons gpu ENVIRONMENT SKEPU_DEVICES=0,0,0)

add_plain_objects(level3_openblas_objects level3/openblas_test.cpp)
target_link_libraries(level3_openblas_objects PUBLIC test_openblas)
add_executable(level3_openblas_tests)
finish_test_program(level3_openblas_tests level3_calls level3_problems level3_openblas_objects)

add_suite(level3_openblas level3_openblas_tests FILTER "*" LABELS skeletons)
