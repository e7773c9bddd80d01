add_to_program(unit_tests plain device_objects emulated_test.cpp staging_copy_test.cpp timer_test.cpp)

# Faults that a device reports after the call that caused them.

add_kernel_objects(late_fault_objects late_fault_test.cpp)
add_test_program(late_fault_tests late_fault_objects test_calls)
add_suites_on_devices(late_faults late_fault_tests 3 FILTER "*")
# Faults of several processes at once can stall a GPU for half a minute.
set_tests_properties(late_faults_gpu PROPERTIES RUN_SERIAL ${SKEPU_ENABLE_CUDA})

# The diagnosis of faults. A GPU cannot be broken to order, so the tests build stand-ins for NVML,
# each in a folder that a fresh process puts first in its LD_LIBRARY_PATH.

set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/nvml)

function(add_nvml_stand_in variant)
  add_library(nvml_${variant} MODULE faults/stand_in.cpp)
  set_target_properties(nvml_${variant} PROPERTIES
    OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY $<1:${stand_ins}/${variant}>)
  target_include_directories(nvml_${variant} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_compile_features(nvml_${variant} PRIVATE cxx_std_20)
  target_compile_definitions(nvml_${variant} PRIVATE ${ARGN})
  skepu_set_warnings(nvml_${variant})
endfunction()

add_nvml_stand_in(whole)
add_nvml_stand_in(old STAND_IN_IS_OLD)
# The loader stops at this file, so NVML is missing even on a machine that has it.
file(WRITE ${stand_ins}/broken/libnvidia-ml.so.1 "")

set(sources faults/codes_test.cpp faults/fixture.cpp faults/hardware_test.cpp faults/record_test.cpp
            faults/unknowns_test.cpp)
if(SKEPU_ENABLE_CUDA)
  list(APPEND sources faults/gpu_test.cpp)
endif()
add_plain_objects(diagnosis_objects ${sources})
target_compile_definitions(diagnosis_objects PRIVATE SKEPU_TEST_STAND_INS="${stand_ins}")
add_test_program(diagnosis_tests diagnosis_objects ${CMAKE_DL_LIBS})
add_dependencies(diagnosis_tests nvml_whole nvml_old)
add_suite(diagnosis diagnosis_tests FILTER "-Gpu*" LABELS address threads)

# The profile, the trace, NVTX and skepu::benchmark.

find_package(nlohmann_json REQUIRED)
add_plain_objects(observe_objects
  observe/benchmark_test.cpp observe/profile_test.cpp observe/timeline_test.cpp observe/trace_test.cpp)
target_link_libraries(observe_objects PRIVATE nlohmann_json::nlohmann_json)
add_kernel_objects(observe_workloads observe/workloads.cpp)
add_test_program(observe_tests observe_objects observe_workloads)
add_suite(observe_host observe_tests FILTER "-Device*:Several*")
add_suites_on_devices(observe observe_tests 2 FILTER "Device*:Several*" LABELS threads)

if(NOT SKEPU_ENABLE_CUDA)
  return()
endif()

add_suite(diagnosis_gpu diagnosis_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)

find_path(SKEPU_NVTX_FOLDER nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(SKEPU_NVTX_FOLDER)
  add_library(nvtx_tool MODULE cuda/nvtx_tool.cpp)
  target_include_directories(nvtx_tool SYSTEM PRIVATE ${SKEPU_NVTX_FOLDER})
  skepu_set_warnings(nvtx_tool)
  target_compile_definitions(observe_objects PRIVATE SKEPU_TEST_NVTX_TOOL="$<TARGET_FILE:nvtx_tool>")
  add_dependencies(observe_tests nvtx_tool)
endif()

# Tests that call CUDA themselves.

add_plain_objects(cuda_check_objects cuda/checks_test.cpp)
add_kernel_objects(cuda_objects
  cuda/fault_report_test.cpp cuda/gpu_test.cpp cuda/own_kernels_test.cpp cuda/scratch_test.cpp)
add_test_program(cuda_tests test_calls cuda_check_objects cuda_objects)
add_suite(cuda cuda_tests FILTER "*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
set_tests_properties(cuda PROPERTIES RUN_SERIAL ON) # It fills the GPU's memory.
