add_to_program(skeleton_tests kernel bind_objects
  aliasing_test.cpp function_kinds_test.cpp generic_test.cpp held_pointer_test.cpp lazy_test.cpp proxy_test.cpp random_test.cpp)

# Checked mode. Its two files differ in a macro, so they are not joined.

add_kernel_objects(checked_objects checked_test.cpp)
add_kernel_objects(unchecked_objects unchecked_file.cpp)
add_test_program(checked_tests checked_objects unchecked_objects)
add_suite(checked_host checked_tests FILTER "-*/CUDA*:Gpu*")
add_suites_on_devices(checked checked_tests 3 FILTER "*/CUDA*")
add_suites_on_devices(checked checked_tests 1 CAPPED FILTER "*/CUDA")
if(SKEPU_ENABLE_CUDA)
  add_suite(checked_own_kernel checked_tests FILTER "Gpu*" LABELS gpu)
  set_tests_properties(checked_own_kernel PROPERTIES RUN_SERIAL ON) # Its kernels fault.
endif()
