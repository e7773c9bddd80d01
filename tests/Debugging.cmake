# Checked mode, late faults and injected failures.

skepu_add_executable(checked_tests debugging/checked_test.cpp debugging/unchecked_file.cpp)
finish_test_program(checked_tests)

skepu_add_executable(late_fault_tests debugging/late_fault_test.cpp)
finish_test_program(late_fault_tests test_calls)

add_suite(checked_host checked_tests FILTER "-*/CUDA*:Gpu*" LABELS skeletons)
add_suites_on_devices(checked checked_tests 3 FILTER "*/CUDA*")
add_suites_on_devices(checked checked_tests 1 CAPPED FILTER "*/CUDA")
add_suites_on_devices(late_faults late_fault_tests 3 FILTER "*")
if(SKEPU_ENABLE_CUDA)
  add_suite(checked_own_kernel checked_tests FILTER "Gpu*" LABELS gpu)
  # Faults of several processes at once can stall a GPU for half a minute.
  set_tests_properties(checked_own_kernel late_faults_gpu PROPERTIES RUN_SERIAL ON)
endif()

add_plain_objects(injection_objects
  injection/host_allocations.cpp
  injection/aftermath_test.cpp
  injection/sweep_test.cpp
  injection/workload.cpp)
add_executable(injection_tests)
finish_test_program(injection_tests test_calls injection_objects operator_new_objects)

foreach(machine IN ITEMS OneDevice ThreeDevices OneCapped ThreeCapped)
  add_suite(injection_${machine} injection_tests FILTER "*/${machine}" LABELS emulated)
  set_tests_properties(injection_${machine} PROPERTIES COST 100) # Long, so started early.
endforeach()
add_suite(injection_aftermath injection_tests FILTER "Aftermath*" LABELS emulated threads)
