add_to_program(skeleton_tests kernel map_objects
  call_test.cpp composition_test.cpp map_test.cpp pairs_test.cpp skepu3_style_test.cpp stencil_functions_test.cpp volume_test.cpp)
add_to_program(skeleton_tests kernel reduce_objects
  future_test.cpp map_reduce_test.cpp pair_folds_test.cpp reduce_test.cpp scan_types_test.cpp)
add_to_program(skeleton_tests kernel grid_objects block_test.cpp iterate_test.cpp)

# The skeletons of <skepu/algorithms.hpp>.

add_kernel_objects(algorithm_objects
  algorithms/by_key_test.cpp algorithms/filter_test.cpp algorithms/histogram_test.cpp algorithms/sort_test.cpp)
add_kernel_objects(irregular_objects
  algorithms/find_test.cpp algorithms/for_each_test.cpp algorithms/scatter_test.cpp algorithms/statistics_test.cpp
  algorithms/top_k_test.cpp)
add_kernel_objects(checked_algorithm_objects algorithms/checked_test.cpp)
add_test_program(algorithm_tests algorithm_objects irregular_objects checked_algorithm_objects)
add_suite(algorithms_host algorithm_tests FILTER "-*/CUDA*:Device*:Several*:Capped*:Gpu*")
add_suites_on_devices(algorithms algorithm_tests 3 FILTER "*/CUDA*:Device*:Several*")
add_suites_on_devices(algorithms algorithm_tests 1 CAPPED
                      FILTER "*FilterTest.*/CUDA:*HistogramTest.*/CUDAHybrid:*ScatterTest.*/CUDA:*TopKTest.*/CUDA:*FindTest.*/CUDA:Capped*-*Large*")
add_suite(algorithms_full_gpu algorithm_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
set_tests_properties(algorithms_full_gpu PROPERTIES RUN_SERIAL ON) # It fills the GPU's memory.

# Figures of a photograph, which the examples' PNG reader loads.

if(TARGET example_images)
  add_kernel_objects(image_objects image_test.cpp)
  target_include_directories(image_objects PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  add_test_program(image_tests image_objects example_images)
  add_suite(images_emulated image_tests FILTER "*" ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
  add_suite(images_gpu image_tests FILTER "*/CUDA*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0,0,0)
endif()
