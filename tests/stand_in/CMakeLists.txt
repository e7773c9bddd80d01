# Several GPUs, where there is none or only one. machine.hpp explains the stand-in.

if(NOT SKEPU_ENABLE_CUDA OR CUDAToolkit_VERSION VERSION_LESS 13 OR BUILD_SHARED_LIBS)
  add_skipped_entry(stand_in "the stand-in needs CUDA 13 and static linking" gpu)
  return()
endif()

set(sources machine.cpp runtime.cpp)
set(tests gpus_test.cpp rules_test.cpp)
if(SKEPU_ENABLE_MPI)
  list(APPEND sources mpi.cpp)
  list(APPEND tests ranks_test.cpp)
endif()
add_plain_objects(stand_in_objects OPTIMISED ${sources})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtime.cpp)
file(STRINGS runtime.cpp calls REGEX "^STAND_IN\\(")
list(TRANSFORM calls REPLACE "^STAND_IN\\(([A-Za-z_]+).*" "LINKER:--wrap=\\1")
target_link_options(stand_in_objects INTERFACE ${calls})

add_plain_objects(stand_in_test_objects ${tests})
add_test_program(stand_in_tests stand_in_test_objects stand_in_objects test_calls)
add_suite(stand_in stand_in_tests FILTER "-Ranks*")
take_turns_on_gpu(stand_in gpu)

# Only a real GPU lets a call start over, and this test needs no kernel's result.
add_test_program(stand_in_tune_tests tuning_objects stand_in_objects)
add_suite(stand_in_start_over stand_in_tune_tests FILTER "*NeverStartsOver" ENVIRONMENT STAND_IN_GPUS=ok)
take_turns_on_gpu(stand_in_start_over gpu)

# With a real GPU, the skeletons' own suites run through it.
foreach(program engine skeleton algorithm)
  get_target_property(parts ${program}_tests LINK_LIBRARIES)
  add_test_program(stand_in_${program}_tests ${parts} stand_in_objects)
  add_suite(stand_in_${program}_gpu stand_in_${program}_tests FILTER "*/CUDAAll:Several*" LABELS gpu
            ENVIRONMENT "STAND_IN_GPUS=ok ok ok" STAND_IN_NEEDS_CARD=1)
endforeach()

if(NOT SKEPU_ENABLE_MPI)
  return()
endif()

function(add_node name ranks own_gpus)
  add_rank_suite(stand_in_${name} ${ranks} stand_in_tests FILTER "Ranks*"
                 ENVIRONMENT "STAND_IN_OWN_GPUS=${own_gpus}" ${ARGN})
  take_turns_on_gpu(ranks${ranks}_stand_in_${name} gpu)
endfunction()

set(direct STAND_IN_MPI_IS_CUDA_AWARE=1 SKEPU_CUDA_AWARE_MPI=1)
add_node(staged 4 "0 1 2 3")
add_node(direct 4 "0 1 2 3" ${direct})
add_node(shared_list 2 "01 23" CUDA_VISIBLE_DEVICES=0,1,2,3 ${direct})
add_node(per_task 2 "01 01" CUDA_VISIBLE_DEVICES=0,1 "STAND_IN_GPUS=ok ok" STAND_IN_GPUS_PER_TASK=1)
add_node(exclusive 2 "1 2" "STAND_IN_GPUS=sm_61 exclusive exclusive")
