add_to_program(unit_tests plain lone_rank_objects ranks_test.cpp)

# The tests that mpiexec starts: the skeletons' own suites again, and those of ranks.

if(NOT SKEPU_ENABLE_MPI)
  add_skipped_entry(ranks "this build has no MPI: pass --mpi" mpi)
  return()
endif()

add_plain_objects(rank_objects OPTIMISED failure_test.cpp files_test.cpp host_test.cpp traffic_test.cpp)
add_test_program(rank_tests rank_objects test_calls test_stencil_calls stencil_reference_objects)

skepu_add_executable(rank_job job.cpp)
skepu_set_warnings(rank_job)
add_dependencies(skepu_tests rank_job)

# Open MPI 4 and 5 must be told that there may be more ranks than cores, and that root may start
# them. In a container one process may not read another's memory.
set(mpi_settings
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMP_WAIT_POLICY=passive)
set(mpi_settings ${mpi_settings} PARENT_SCOPE) # For stand_in/ and project/.

# Like add_suite, on so many ranks. They all run every test, and the first writes the report.
function(add_rank_suite name ranks program)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "FILTER" "LABELS;ENVIRONMENT")
  set(name ranks${ranks}_${name})
  set(command $<TARGET_FILE:${program}> --gtest_color=no --gtest_filter=${arg_FILTER})
  math(EXPR others "${ranks} - 1")
  set(on_others "")
  if(others GREATER 0)
    set(on_others : ${MPIEXEC_NUMPROC_FLAG} ${others} env SKEPU_TEST_FAILURES_ONLY=1 ${command})
  endif()
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG} 1 ${command}
                   --gtest_brief=1 --gtest_output=json:${PROJECT_BINARY_DIR}/test-results/${name}.json
                   ${on_others})
  set_tests_properties(${name} PROPERTIES
    LABELS "mpi;${arg_LABELS}" ENVIRONMENT "${mpi_settings};${arg_ENVIRONMENT}"
    PROCESSORS ${ranks} TIMEOUT 900
    FAIL_REGULAR_EXPRESSION "\\] 0 tests from" SKIP_REGULAR_EXPRESSION "${SKEPU_ALL_SKIPPED}")
  take_turns_on_gpu(${name} ${arg_LABELS})
endfunction()

# The ranks' own tests are quick, so each count runs on the host and on devices.
set(own rank_tests FILTER "-*/OpenMP16:*/CUDA:Large*" ENVIRONMENT SKEPU_EMULATED_DEVICES=2)
add_rank_suite(own 3 ${own})
add_rank_suite(own 2 ${own} LABELS repeat)
add_rank_suite(own 5 ${own} LABELS repeat)
add_rank_suite(direct 3 rank_tests FILTER "*/CUDA:Device*"
               ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_CUDA_AWARE_MPI=1)
add_rank_suite(large 2 rank_tests FILTER "Large*")

# Every rank computes the references too, so each count takes one host back end and one with devices.
# Threads that index a container after a call need a flush() first, which those tests are not about.
# So do kept pointers and captured containers. A fold of columns over ranks allocates its partial results.
set(of_one_process "*ThreadsTest.*:*KeptPointerTest.*:*HostAliasingTest.*:*BlasHeapTest.*:*FourBillion*")
function(add_skeletons_on ranks name targets)
  foreach(program engine skeleton)
    add_rank_suite(${program}_${name} ${ranks} ${program}_tests FILTER "${targets}-${of_one_process}" ${ARGN})
  endforeach()
endfunction()
add_skeletons_on(1 host */CPU LABELS repeat)
add_skeletons_on(2 host */OpenMP3 LABELS repeat)
add_skeletons_on(3 host */CPU LABELS repeat)
add_skeletons_on(5 host */CPU LABELS repeat)
add_skeletons_on(1 emulated */CUDA ENVIRONMENT SKEPU_EMULATED_DEVICES=1 LABELS repeat)
add_skeletons_on(2 capped */CUDAHybrid ENVIRONMENT SKEPU_EMULATED_DEVICES=2 SKEPU_DEVICE_MEMORY=1M LABELS repeat)
add_skeletons_on(3 emulated */CUDAAll ENVIRONMENT SKEPU_EMULATED_DEVICES=2)
add_skeletons_on(5 emulated */CUDA ENVIRONMENT SKEPU_EMULATED_DEVICES=1 SKEPU_CUDA_AWARE_MPI=1 LABELS repeat)

# Two ranks share one GPU.
add_rank_suite(own_gpu 2 rank_tests FILTER "*/CUDA*:Device*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0,0)
add_skeletons_on(2 gpu */CUDA LABELS gpu)

foreach(name algorithm blas checked heap level3 library product)
  add_rank_suite(${name} 3 ${name}_tests FILTER "*/CPU:*/CUDAAll-${of_one_process}"
                 ENVIRONMENT SKEPU_EMULATED_DEVICES=2 OPENBLAS_NUM_THREADS=1)
  add_rank_suite(${name}_gpu 2 ${name}_tests FILTER "*/CUDA-${of_one_process}"
                 LABELS gpu ENVIRONMENT OPENBLAS_NUM_THREADS=1)
endforeach()
