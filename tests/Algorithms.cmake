# Filter, Sort, Histogram and ReduceByKey.

skepu_add_executable(algorithm_tests
  algorithms/by_key_test.cpp
  algorithms/checked_test.cpp
  algorithms/filter_test.cpp
  algorithms/histogram_test.cpp
  algorithms/sort_test.cpp)
set_source_files_properties(algorithms/checked_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
finish_test_program(algorithm_tests)

add_suite(algorithms_host algorithm_tests FILTER "-*/CUDA*:Device*:Several*:Capped*:Gpu*"
          LABELS skeletons)
add_suites_on_devices(algorithms algorithm_tests 3 FILTER "*/CUDA*:Device*:Several*")
add_suites_on_devices(algorithms algorithm_tests 1 CAPPED
                      FILTER "*FilterTest.*/CUDA:*HistogramTest.*/CUDAHybrid:Capped*-*Large*")
add_suite(algorithms_full_gpu algorithm_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
set_tests_properties(algorithms_full_gpu PROPERTIES RUN_SERIAL ON) # It fills the GPU's memory.
