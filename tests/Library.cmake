# skepu::util, skepu::filter and skepu::randomize.

add_plain_objects(library_objects library/functions_test.cpp)
skepu_add_executable(library_tests library/kernels_test.cpp library/randomize_test.cpp)
finish_test_program(library_tests library_objects)

add_suite(library_host library_tests FILTER "-*/CUDA*" LABELS skeletons)
add_suite(library_emulated library_tests FILTER "*/CUDA*"
          LABELS skeletons emulated ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
add_suite(library_gpu library_tests FILTER "*/CUDA*"
          LABELS skeletons gpu ENVIRONMENT SKEPU_DEVICES=0,0,0)
