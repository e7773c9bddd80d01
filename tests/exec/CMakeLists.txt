add_to_program(unit_tests plain call_objects bad_call_test.cpp failed_call_test.cpp plain_file.cpp)
add_to_program(unit_tests plain file_option_objects file_options_test.cpp) # It sets the library's macros.

add_to_program(engine_tests plain exec_objects OPTIMISED
  auto_test.cpp cuts_test.cpp distribution_test.cpp fork_test.cpp hybrid_test.cpp large_test.cpp
  memory_cap_test.cpp out_of_core_test.cpp process_test.cpp property_test.cpp threads_test.cpp)

# ThreadSanitizer sees a missing wait between an emulated device's queues as a race.
add_suite(threads_emulated engine_tests
          FILTER "*ThreadsTest.*:*/KeptPointerTest.*/CUDA:Several*:DeviceHybrid*:DeviceCuts*-*/OpenMP*:Capped*"
          LABELS threads repeat ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
add_suite(threads_capped engine_tests FILTER "*ThreadsTest.*/CUDA:Capped*"
          LABELS threads repeat ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_DEVICE_MEMORY=1M)

# A warm call allocates nothing.

add_plain_objects(heap_objects heap_test.cpp)
add_test_program(heap_tests test_calls heap_objects allocation_count_objects operator_new_objects)
add_suite(heap_host heap_tests FILTER "-*/CUDA*")
add_suites_on_devices(heap heap_tests 1 FILTER "*/CUDA*")
add_suites_on_devices(heap_3 heap_tests 3 FILTER "*/CUDA*")

# Each allocation, copy and launch of a workload fails in turn.

add_plain_objects(injection_objects OPTIMISED
  injection/aftermath_test.cpp injection/host_allocations.cpp injection/sweep_test.cpp injection/workload.cpp)
add_test_program(injection_tests test_calls injection_objects operator_new_objects)
add_suite(injection_OneDevice injection_tests FILTER "*/OneDevice" LABELS address repeat)
add_suite(injection_ThreeDevices injection_tests FILTER "*/ThreeDevices")
foreach(machine OneCapped ThreeCapped)
  add_suite(injection_${machine} injection_tests FILTER "*/${machine}" LABELS repeat)
  set_tests_properties(injection_${machine} PROPERTIES COST 100) # Long, so started early.
endforeach()
add_suite(injection_aftermath injection_tests FILTER "Aftermath*" LABELS address threads)
