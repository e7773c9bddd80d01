# Checked mode, late faults and injected failures.

skepu_add_executable(checked_tests debugging/checked_test.cpp debugging/unchecked_file.cpp)
finish_test_program(checked_tests)

skepu_add_executable(late_fault_tests debugging/late_fault_test.cpp)
finish_test_program(late_fault_tests test_calls)

add_suite(checked_host checked_tests FILTER "-*/CUDA*:Gpu*" LABELS skeletons)
foreach(kind_one_several IN ITEMS "emulated;SKEPU_EMULATED_DEVICES=1;SKEPU_EMULATED_DEVICES=3"
                                  "gpu;SKEPU_DEVICES=0;SKEPU_DEVICES=0,0,0")
  list(POP_FRONT kind_one_several kind one several)
  add_suite(checked_${kind} checked_tests FILTER "*/CUDA*"
            LABELS skeletons ${kind} ENVIRONMENT ${several})
  add_suite(checked_${kind}_capped checked_tests FILTER "*/CUDA"
            LABELS skeletons ${kind} ENVIRONMENT ${one} SKEPU_DEVICE_MEMORY=1M)
  add_suite(late_faults_${kind} late_fault_tests FILTER "*"
            LABELS skeletons ${kind} ENVIRONMENT ${several})
endforeach()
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
