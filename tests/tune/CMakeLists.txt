add_plain_objects(tune_objects
  call_trial_test.cpp decide_test.cpp depth_trials_test.cpp plan_file_test.cpp plan_test.cpp timings_test.cpp tuner_test.cpp)
target_compile_definitions(tune_objects PRIVATE
  SKEPU_TEST_FORMAT_1="${CMAKE_CURRENT_SOURCE_DIR}/plans_format_1.json")
add_kernel_objects(tuning_objects learning_test.cpp tuning_test.cpp)
add_test_program(tune_tests tune_objects tuning_objects)

add_suite(tune_host tune_tests FILTER "-Device*:Several*:Capped*")
add_suites_on_devices(tune tune_tests 3 FILTER "Device*:Several*")
add_suites_on_devices(tune tune_tests 1 CAPPED FILTER "Capped*")

if(SKEPU_USES_NVCC) # Clang has no managed variables.
  skepu_add_executable(managed_variable managed_variable.cpp)
  skepu_set_warnings(managed_variable)
  add_dependencies(skepu_tests managed_variable)
  add_test(NAME managed_variable COMMAND managed_variable)
endif()
