# How the folders declare their programs and ctest entries. An entry is a whole program with a
# filter, since a process takes long to start CUDA. Its labels are:
#
#   gpu, mpi   It needs a GPU, or runs under mpiexec.
#   repeat     It repeats other entries on another number of devices or ranks; only --full runs it.
#   address    AddressSanitizer runs it. Under --full that runs every entry which needs neither of the first two.
#   threads    ThreadSanitizer runs it.

set(SKEPU_ALL_SKIPPED "Every test was skipped" CACHE INTERNAL "What printers.cpp prints in that case")

add_custom_target(skepu_tests)
add_custom_target(skepu_address_tests) # Only the programs of the entries with that label.
add_custom_target(skepu_threads_tests)

function(_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC skepu::skepu GTest::gtest)
  skepu_set_warnings(${name})
endfunction()

# Code with no kernel of its own, as one unit. The host compiler builds it, without optimisation,
# which is several times quicker. With OPTIMISED, for loops over millions of elements, at -O1.
function(add_plain_objects name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMISED" "" "")
  skepu_join(sources ${name} ${arg_UNPARSED_ARGUMENTS})
  _add_objects(${name} ${sources})
  target_compile_definitions(${name} PRIVATE SKEPU_ONE_INSTRUCTION_SET)
  skepu_set_host_optimisation(${name} $<IF:$<BOOL:${arg_OPTIMISED}>,-O1,-O0>)
endfunction()

# Code that calls skeletons with functions of its own, as one unit. nvcc builds it if there is CUDA.
# Kernels are always optimised. The host's code gets -O1, or with OPTIMISED the build's own level.
function(add_kernel_objects name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMISED" "" "")
  skepu_join(sources ${name} ${arg_UNPARSED_ARGUMENTS})
  _add_objects(${name} ${sources})
  if(SKEPU_ENABLE_CUDA)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
  endif()
  if(NOT arg_OPTIMISED)
    target_compile_definitions(${name} PRIVATE SKEPU_ONE_INSTRUCTION_SET) # Nothing is vectorised.
    skepu_set_host_optimisation(${name} -O1)
  endif()
endfunction()

# add_test_program(<name> <objects or library>...)
function(add_test_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE test_support ${ARGN} GTest::gtest_main)
  skepu_set_warnings(${name})
  add_dependencies(skepu_tests ${name})
endfunction()

# Three programs take their tests from several layers: unit_tests, which runs once and on the host;
# engine_tests, which reaches the skeletons through support/calls.hpp; and skeleton_tests.
function(add_to_program program kind name)
  cmake_language(CALL add_${kind}_objects ${name} ${ARGN})
  target_link_libraries(${program} PRIVATE ${name})
endfunction()

# Processes that share a GPU get it in time slices, which makes every wait for it many times as long.
function(take_turns_on_gpu name)
  if(gpu IN_LIST ARGN)
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
  endif()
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
    FAIL_REGULAR_EXPRESSION "\\] 0 tests from" SKIP_REGULAR_EXPRESSION "${SKEPU_ALL_SKIPPED}")
  take_turns_on_gpu(${name} ${arg_LABELS})
  foreach(sanitizer address threads)
    if(sanitizer IN_LIST arg_LABELS)
      add_dependencies(skepu_${sanitizer}_tests ${program})
    endif()
  endforeach()
endfunction()

# Stands for tests that this build cannot have, so that the summary says why.
function(add_skipped_entry name reason label)
  add_test(NAME ${name} COMMAND sh -c "echo '${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

# Adds the suites <name>_emulated and <name>_gpu, on so many emulated devices and on as many logical
# devices of one GPU. With CAPPED each device has 1 MiB, and the names end in _capped. The LABELS are
# for the emulated one.
function(add_suites_on_devices name program count)
  cmake_parse_arguments(PARSE_ARGV 3 arg "CAPPED" "FILTER" "LABELS;ENVIRONMENT")
  set(suffix "")
  if(arg_CAPPED)
    set(suffix _capped)
    list(APPEND arg_ENVIRONMENT SKEPU_DEVICE_MEMORY=1M)
  endif()
  math(EXPR further "${count} - 1")
  string(REPEAT ",0" ${further} repeats)
  add_suite(${name}_emulated${suffix} ${program} FILTER "${arg_FILTER}" LABELS ${arg_LABELS}
            ENVIRONMENT SKEPU_EMULATED_DEVICES=${count} SKEPU_EMULATED_SEED=${count} ${arg_ENVIRONMENT})
  add_suite(${name}_gpu${suffix} ${program} FILTER "${arg_FILTER}" LABELS gpu
            ENVIRONMENT SKEPU_DEVICES=0${repeats} ${arg_ENVIRONMENT})
endfunction()

# Runs the host's back ends once for each instruction set. One that the processor lacks is skipped.
function(add_suites_on_instruction_sets name program)
  foreach(set baseline avx2 avx512)
    add_suite(${name}_${set} ${program} FILTER "Backends*-*/CUDA*" ENVIRONMENT SKEPU_INSTRUCTION_SET=${set})
  endforeach()
endfunction()

# Runs a program on the host, on one device and on several, and under a memory cap.
function(add_suites_everywhere name program)
  set(gigabytes *FourBillion*) # Run only on one device and on three, to spare the memory.
  set(on_several "*/CUDA*:Device*:Several*")
  add_suite(${name}_host ${program} FILTER "-${on_several}:Capped*")
  add_suites_on_devices(${name}_3 ${program} 3 FILTER ${on_several})
  add_suites_on_devices(${name} ${program} 1 CAPPED FILTER "*/CUDA:DeviceProperty*:Capped*-${gigabytes}")
  # With one device, CUDAAll is CUDA.
  add_suites_on_devices(${name} ${program} 1 FILTER "*/CUDA*:Device*-*/CUDAAll" LABELS repeat)
  add_suites_on_devices(${name}_2 ${program} 2 CAPPED LABELS repeat
                        FILTER "*/CUDAAll:*/CUDAHybrid:*/CUDACut:DeviceProperty*-${gigabytes}")
  foreach(count 2 5)
    add_suite(${name}_${count}_emulated ${program} FILTER "${on_several}-${gigabytes}" LABELS repeat
              ENVIRONMENT SKEPU_EMULATED_DEVICES=${count} SKEPU_EMULATED_SEED=${count})
  endforeach()
endfunction()
