# skepu::util, skepu::filter and skepu::randomize.

add_plain_objects(library_objects library/functions_test.cpp)
skepu_add_executable(library_tests library/kernels_test.cpp library/randomize_test.cpp)
finish_test_program(library_tests library_objects)

add_suite(library_host library_tests FILTER "-*/CUDA*" LABELS skeletons)
add_suites_on_devices(library library_tests 3 FILTER "*/CUDA*")
