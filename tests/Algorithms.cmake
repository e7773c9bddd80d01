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
foreach(kind_one_several IN ITEMS "emulated;SKEPU_EMULATED_DEVICES=1;SKEPU_EMULATED_DEVICES=3"
                                  "gpu;SKEPU_DEVICES=0;SKEPU_DEVICES=0,0,0")
  list(POP_FRONT kind_one_several kind one several)
  add_suite(algorithms_${kind} algorithm_tests FILTER "*/CUDA*:Device*:Several*"
            LABELS skeletons ${kind} ENVIRONMENT ${several})
  add_suite(algorithms_${kind}_capped algorithm_tests
            FILTER "*FilterTest.*/CUDA:*HistogramTest.*/CUDAHybrid:Capped*-*Large*"
            LABELS skeletons ${kind} ENVIRONMENT ${one} SKEPU_DEVICE_MEMORY=1M)
endforeach()
add_suite(algorithms_full_gpu algorithm_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
set_tests_properties(algorithms_full_gpu PROPERTIES RUN_SERIAL ON) # It fills the GPU's memory.
