set(sources backend_test.cpp binned_sum_test.cpp environment_test.cpp job_limits_test.cpp log_test.cpp prng_test.cpp)
if(SKEPU_ENABLE_OPENMP)
  list(APPEND sources openmp_test.cpp)
endif()
add_to_program(unit_tests plain runtime_objects ${sources})

# SKEPU_PRINTF when it runs. What must not compile is in project/test_printf.py.

add_kernel_objects(printf_objects printf_test.cpp)
add_test_program(printf_tests printf_objects)
add_suite(printf_host printf_tests FILTER "-*/CUDA*:Device*:Gpu*")
add_suite(printf_emulated printf_tests FILTER "*/CUDA*:Device*" ENVIRONMENT SKEPU_EMULATED_DEVICES=2)
add_suite(printf_gpu printf_tests FILTER "*/CUDA*:Device*:Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0,0)

# Values and floating-point modes that a thread has to find memory for, or to follow.

add_plain_objects(value_objects OPTIMISED float_mode_test.cpp large_values_test.cpp)
add_test_program(value_tests value_objects)
add_suite(values_host value_tests FILTER "-Emulated*" ENVIRONMENT OMP_STACKSIZE=512K)
add_suite(values_emulated_mode value_tests FILTER "Emulated*" ENVIRONMENT SKEPU_EMULATED_DEVICES=1)

# Compiler flags that change arithmetic. Each needs a program of its own, or the linker could pick
# the copy of an inline function that was compiled without them.

function(add_host_options target)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>${flag})
  endforeach()
endfunction()

add_kernel_objects(unfused_objects OPTIMISED unfused_test.cpp)
add_host_options(unfused_objects -O3)
add_test_program(unfused_tests unfused_objects)
add_suites_on_instruction_sets(unfused unfused_tests)
add_suites_on_devices(unfused unfused_tests 1 FILTER "*/CUDA")

# The same where the program's own flags allow fused instructions.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # A file has one language in a folder, so this takes another name.
  file(CONFIGURE OUTPUT unfused_v3.cpp CONTENT "#include \"runtime/unfused_test.cpp\"\n")
  _add_objects(unfused_v3_objects ${CMAKE_CURRENT_BINARY_DIR}/unfused_v3.cpp)
  add_host_options(unfused_v3_objects -O3 -march=x86-64-v3)
  add_test_program(unfused_v3_tests unfused_v3_objects)
  add_suite(unfused_v3 unfused_v3_tests FILTER "-*/CUDA*")
endif()

add_executable(fast_math_tests fast_math_test.cpp)
target_link_libraries(fast_math_tests PRIVATE skepu::fast GTest::gtest_main)
skepu_set_warnings(fast_math_tests)
add_host_options(fast_math_tests -O3 -ffast-math)
target_link_options(fast_math_tests PRIVATE -ffast-math) # This turns on flush-to-zero.
add_dependencies(skepu_tests fast_math_tests)
add_suite(fast_math fast_math_tests FILTER "*")
