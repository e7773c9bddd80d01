# The GoogleTest programs, and their ctest entries. An entry is a whole program with a filter, since
# a process takes long to start CUDA.

add_custom_target(skepu_tests)
add_custom_target(skepu_thread_tests) # Only the programs that ThreadSanitizer runs.

# These set the library's macros, so a unity build must not join them to other files.
set_source_files_properties(debugging/checked_test.cpp unit/file_options_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Code with no kernel of its own. It is built by the host compiler, and with less optimisation than
# the skeletons, which is several times quicker.
function(add_plain_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC skepu::skepu GTest::gtest)
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  skepu_set_warnings(${name})
endfunction()

function(finish_test_program name)
  target_link_libraries(${name} PRIVATE test_support ${ARGN} GTest::gtest_main)
  skepu_set_warnings(${name})
  add_dependencies(skepu_tests ${name})
endfunction()

function(add_suite name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "FILTER" "LABELS;ENVIRONMENT")
  add_test(NAME ${name}
           COMMAND ${program} --gtest_brief=1 --gtest_filter=${arg_FILTER}
                   --gtest_output=json:${PROJECT_BINARY_DIR}/test-results/${name}.json)
  # Threads that spin would starve each other, since the tests start more than there are cores.
  # The large cases must outgrow the cache on every processor.
  set_tests_properties(${name} PROPERTIES
    LABELS "${arg_LABELS}" ENVIRONMENT "OMP_WAIT_POLICY=passive;SKEPU_CACHE_SIZE=64M;${arg_ENVIRONMENT}"
    FAIL_REGULAR_EXPRESSION "\\] 0 tests from")
  if(threads IN_LIST arg_LABELS)
    add_dependencies(skepu_thread_tests ${program})
  endif()
endfunction()

# Adds the suites <name>_emulated and <name>_gpu, on so many emulated devices and on as many logical
# devices of one GPU. With CAPPED each device has 1 MiB, and the names end in _capped.
function(add_suites_on_devices name program count)
  cmake_parse_arguments(PARSE_ARGV 3 arg "CAPPED" "FILTER" "ENVIRONMENT")
  set(suffix "")
  if(arg_CAPPED)
    set(suffix _capped)
    list(APPEND arg_ENVIRONMENT SKEPU_DEVICE_MEMORY=1M)
  endif()
  math(EXPR further "${count} - 1")
  string(REPEAT ",0" ${further} repeats)
  add_suite(${name}_emulated${suffix} ${program} FILTER "${arg_FILTER}" LABELS skeletons emulated
            ENVIRONMENT SKEPU_EMULATED_DEVICES=${count} ${arg_ENVIRONMENT})
  add_suite(${name}_gpu${suffix} ${program} FILTER "${arg_FILTER}" LABELS skeletons gpu
            ENVIRONMENT SKEPU_DEVICES=0${repeats} ${arg_ENVIRONMENT})
endfunction()

add_plain_objects(test_support
  support/backends.cpp support/checks.cpp support/failures_only.cpp support/process.cpp)

foreach(name calls stencil_calls)
  add_library(test_${name} OBJECT support/${name}.cpp)
  target_link_libraries(test_${name} PUBLIC test_support)
  skepu_set_warnings(test_${name})
  if(SKEPU_ENABLE_CUDA)
    set_source_files_properties(support/${name}.cpp PROPERTIES LANGUAGE CUDA)
  endif()
endforeach()
add_plain_objects(stencil_reference_objects support/stencil_reference.cpp)

# What needs no kernel.

add_plain_objects(unit_objects
  unit/backend_test.cpp
  unit/bad_call_test.cpp
  unit/emulated_test.cpp
  unit/environment_test.cpp
  unit/failed_call_test.cpp
  unit/file_options_test.cpp
  unit/interval_set_test.cpp
  unit/log_test.cpp
  unit/matrix_test.cpp
  unit/plain_file.cpp
  unit/prng_test.cpp
  unit/ranks_test.cpp
  unit/sparse_matrix_test.cpp
  unit/staging_copy_test.cpp
  unit/stencil_plan_test.cpp
  unit/tensor_test.cpp
  unit/text_file_test.cpp
  unit/timer_test.cpp
  unit/vector_test.cpp)
if(SKEPU_ENABLE_OPENMP)
  target_sources(unit_objects PRIVATE unit/openmp_test.cpp)
endif()
add_executable(unit_tests)
finish_test_program(unit_tests unit_objects)

add_suite(unit unit_tests FILTER "-*ThreadsTest.*" LABELS unit)
add_suite(unit_threads unit_tests FILTER "*ThreadsTest.*" LABELS unit threads)

# The skeletons on every back end. The plain objects reach them through support/calls.hpp.

add_plain_objects(fold_and_range_objects
  skeletons/fold_test.cpp skeletons/range_test.cpp skeletons/scan_test.cpp)
add_plain_objects(skeleton_objects
  skeletons/auto_test.cpp
  skeletons/coherence_test.cpp
  skeletons/cuts_test.cpp
  skeletons/hybrid_test.cpp
  skeletons/interop_test.cpp
  skeletons/kept_pointer_test.cpp
  skeletons/large_test.cpp
  skeletons/memory_cap_test.cpp
  skeletons/order_test.cpp
  skeletons/process_test.cpp
  skeletons/property_test.cpp
  skeletons/spread_test.cpp
  skeletons/stencil_test.cpp
  skeletons/stream_test.cpp
  skeletons/threads_test.cpp)
skepu_add_executable(skeleton_tests
  skeletons/aliasing_test.cpp
  skeletons/call_test.cpp
  skeletons/function_kinds_test.cpp
  skeletons/future_test.cpp
  skeletons/held_pointer_test.cpp
  skeletons/lazy_test.cpp
  skeletons/map_reduce_test.cpp
  skeletons/map_test.cpp
  skeletons/pair_folds_test.cpp
  skeletons/pairs_test.cpp
  skeletons/proxy_test.cpp
  skeletons/random_test.cpp
  skeletons/reduce_test.cpp
  skeletons/scan_types_test.cpp
  skeletons/skepu3_style_test.cpp
  skeletons/stencil_functions_test.cpp
  skeletons/volume_test.cpp)
finish_test_program(skeleton_tests test_calls test_stencil_calls stencil_reference_objects
                    fold_and_range_objects skeleton_objects)

add_plain_objects(operator_new_objects support/operator_new.cpp)
add_plain_objects(heap_objects skeletons/heap_test.cpp)
add_executable(heap_tests)
finish_test_program(heap_tests test_calls heap_objects operator_new_objects)

add_suite(skeletons_host skeleton_tests FILTER "-*/CUDA*:Device*:Several*:Capped*" LABELS skeletons)
add_suite(heap_host heap_tests FILTER "-*/CUDA*" LABELS skeletons)

# add_device_suites(<kind> <setting for one device> <setting for several>...)
function(add_device_suites kind one)
  set(labels LABELS skeletons ${kind})
  set(capped SKEPU_DEVICE_MEMORY=1M)
  set(gigabytes *FourBillion*) # Run on one device and on the first several, to spare the memory.
  # With one device, CUDAAll is CUDA.
  add_suite(skeletons_${kind} skeleton_tests FILTER "*/CUDA*:Device*-*/CUDAAll"
            ${labels} ENVIRONMENT ${one})
  add_suite(skeletons_${kind}_capped skeleton_tests FILTER "*/CUDA:DeviceProperty*:Capped*-${gigabytes}"
            ${labels} ENVIRONMENT ${one} ${capped})
  add_suite(heap_${kind} heap_tests FILTER "*/CUDA*" ${labels} ENVIRONMENT ${one})
  set(left_out "")
  foreach(several IN LISTS ARGN)
    string(REGEX REPLACE ".*=|," "" name ${several})
    add_suite(skeletons_${kind}_${name} skeleton_tests
              FILTER "*/CUDA*:Device*:Several*${left_out}"
              ${labels} ENVIRONMENT ${several} SKEPU_EMULATED_SEED=${name})
    set(left_out -${gigabytes})
  endforeach()
  add_suite(skeletons_${kind}_several_capped skeleton_tests
            FILTER "*/CUDAAll:*/CUDAHybrid:*/CUDACut:DeviceProperty*-${gigabytes}"
            ${labels} ENVIRONMENT ${ARGV2} ${capped})
  add_suite(heap_${kind}_several heap_tests FILTER "*/CUDA*" ${labels} ENVIRONMENT ${ARGV2})
endfunction()

add_device_suites(gpu SKEPU_DEVICES=0 SKEPU_DEVICES=0,0,0)
add_device_suites(emulated SKEPU_EMULATED_DEVICES=1
                  SKEPU_EMULATED_DEVICES=2 SKEPU_EMULATED_DEVICES=3 SKEPU_EMULATED_DEVICES=5)

# What ThreadSanitizer runs. It sees a missing wait between an emulated device's queues as a race.
add_suite(threads_emulated skeleton_tests
          FILTER "*ThreadsTest.*:*/KeptPointerTest.*/CUDA:Several*:DeviceHybrid*:DeviceCuts*-*/OpenMP*:Capped*"
          LABELS threads ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
add_suite(threads_capped skeleton_tests FILTER "*ThreadsTest.*/CUDA:Capped*"
          LABELS threads ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_DEVICE_MEMORY=1M)

# The tuner and its plans.

add_plain_objects(tune_objects
  tune/call_trial_test.cpp
  tune/decide_test.cpp
  tune/plan_file_test.cpp
  tune/plan_test.cpp
  tune/tuner_test.cpp)
target_compile_definitions(tune_objects PRIVATE
  SKEPU_TEST_FORMAT_1="${CMAKE_CURRENT_SOURCE_DIR}/tune/plans_format_1.json")
skepu_add_executable(tune_tests tune/tuning_test.cpp)
finish_test_program(tune_tests tune_objects)

add_suite(tune_host tune_tests FILTER "-Device*:Several*:Capped*" LABELS unit)
add_suites_on_devices(tune tune_tests 3 FILTER "Device*:Several*")
add_suites_on_devices(tune tune_tests 1 CAPPED FILTER "Capped*")

# The profile, the trace, NVTX and skepu::benchmark.

find_package(nlohmann_json REQUIRED)
add_plain_objects(observe_objects
  observe/benchmark_test.cpp
  observe/profile_test.cpp
  observe/timeline_test.cpp
  observe/trace_test.cpp)
target_link_libraries(observe_objects PRIVATE nlohmann_json::nlohmann_json)
skepu_add_executable(observe_tests observe/workloads.cpp)
finish_test_program(observe_tests observe_objects)

if(SKEPU_ENABLE_CUDA)
  find_path(SKEPU_NVTX_FOLDER nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
endif()
if(SKEPU_ENABLE_CUDA AND SKEPU_NVTX_FOLDER)
  add_library(nvtx_tool MODULE cuda/nvtx_tool.cpp)
  target_include_directories(nvtx_tool SYSTEM PRIVATE ${SKEPU_NVTX_FOLDER})
  skepu_set_warnings(nvtx_tool)
  target_compile_definitions(observe_objects PRIVATE SKEPU_TEST_NVTX_TOOL="$<TARGET_FILE:nvtx_tool>")
  add_dependencies(observe_tests nvtx_tool)
endif()

add_suite(observe_host observe_tests FILTER "-Device*:Several*" LABELS unit)
add_suite(observe_emulated observe_tests FILTER "Device*:Several*"
          LABELS skeletons emulated threads ENVIRONMENT SKEPU_EMULATED_DEVICES=2)
add_suite(observe_gpu observe_tests FILTER "Device*:Several*"
          LABELS skeletons gpu ENVIRONMENT SKEPU_DEVICES=0,0)

# Figures of a photograph, which the examples' PNG reader loads.

if(TARGET example_images)
  skepu_add_executable(image_tests skeletons/image_test.cpp)
  finish_test_program(image_tests example_images)
  target_include_directories(image_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(image_tests PRIVATE SKEPU_TEST_ROOT="${PROJECT_SOURCE_DIR}")
  add_suite(images_emulated image_tests FILTER "*"
            LABELS skeletons emulated ENVIRONMENT SKEPU_EMULATED_DEVICES=3)
  add_suite(images_gpu image_tests FILTER "*/CUDA*"
            LABELS skeletons gpu ENVIRONMENT SKEPU_DEVICES=0,0,0)
endif()

include(Algorithms.cmake)
include(Blas.cmake)
include(Debugging.cmake)
include(Faults.cmake)
include(Files.cmake)
include(Level3.cmake) # After Blas.cmake, which looks for OpenBLAS.
include(Library.cmake)
include(Values.cmake)
include(Printf.cmake)
include(Products.cmake)
include(Ranks.cmake)

if(NOT SKEPU_ENABLE_CUDA)
  return()
endif()

# Tests that call CUDA themselves.

add_plain_objects(cuda_objects cuda/checks_test.cpp)
skepu_add_executable(cuda_tests
  cuda/fault_report_test.cpp cuda/gpu_test.cpp cuda/own_kernels_test.cpp cuda/scratch_test.cpp)
finish_test_program(cuda_tests test_calls cuda_objects)

add_suite(cuda cuda_tests FILTER "*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
set_tests_properties(cuda PROPERTIES RUN_SERIAL ON) # It fills the GPU's memory.

# The folds, scans and ranges again, on kernels built for the debugger. Without optimisation a warp's
# threads drift apart, which shows a missing synchronisation.

skepu_add_executable(device_debug_tests support/calls.cpp)
target_compile_options(device_debug_tests PRIVATE -G -Xcompiler=-O0)
finish_test_program(device_debug_tests fold_and_range_objects)

add_suite(device_debug device_debug_tests FILTER "*/CUDA:*/CUDACut-*Large*" LABELS gpu)
