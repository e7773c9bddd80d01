# SKEPU_PRINTF when it runs. What must not compile is in project/test_printf.py.

skepu_add_executable(printf_tests debugging/printf_test.cpp)
finish_test_program(printf_tests)

add_suite(printf_host printf_tests FILTER "-*/CUDA*:Device*:Gpu*" LABELS skeletons)
add_suite(printf_emulated printf_tests FILTER "*/CUDA*:Device*"
          LABELS skeletons emulated ENVIRONMENT SKEPU_EMULATED_DEVICES=2)
add_suite(printf_gpu printf_tests FILTER "*/CUDA*:Device*:Gpu*"
          LABELS skeletons gpu ENVIRONMENT SKEPU_DEVICES=0,0)
