# Values and floating-point modes that a thread has to make room for or to follow.

add_plain_objects(value_objects values/float_mode_test.cpp values/large_values_test.cpp)
skepu_add_executable(value_tests values/region_data_test.cpp)
finish_test_program(value_tests value_objects)

add_suite(values_host value_tests FILTER "-*/CUDA*:Emulated*" LABELS skeletons
          ENVIRONMENT OMP_STACKSIZE=512K)
add_suites_on_devices(values value_tests 3 FILTER "*/CUDA*")
add_suite(values_emulated_mode value_tests FILTER "Emulated*" LABELS skeletons emulated
          ENVIRONMENT SKEPU_EMULATED_DEVICES=1)

# Compiler flags that change arithmetic. Each needs a program of its own, or the linker could pick
# the copy of an inline function that was compiled without them.

function(add_host_options target)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:${flag}> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flag}>)
  endforeach()
endfunction()

skepu_add_executable(unfused_tests values/unfused_test.cpp)
finish_test_program(unfused_tests)
add_host_options(unfused_tests -O3)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_host_options(unfused_tests -march=x86-64-v3)
endif()
add_suite(unfused_host unfused_tests FILTER "-*/CUDA*" LABELS skeletons)
add_suites_on_devices(unfused unfused_tests 1 FILTER "*/CUDA")

add_executable(fast_math_tests values/fast_math_test.cpp)
target_link_libraries(fast_math_tests PRIVATE skepu::fast GTest::gtest_main)
skepu_set_warnings(fast_math_tests)
add_host_options(fast_math_tests -O3 -ffast-math)
target_link_options(fast_math_tests PRIVATE -ffast-math) # This turns on flush-to-zero.
add_dependencies(skepu_tests fast_math_tests)
add_suite(fast_math fast_math_tests FILTER "*" LABELS unit)
