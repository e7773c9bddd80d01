add_to_program(unit_tests plain stencil_plan_objects stencil_plan_test.cpp)
add_to_program(engine_tests plain fold_and_range_objects OPTIMISED fold_test.cpp range_test.cpp scan_test.cpp)
add_to_program(engine_tests plain order_and_stencil_objects OPTIMISED fields_test.cpp order_test.cpp stencil_test.cpp)

# Products of a matrix and a vector: MapReduce, gemv and csrmv.

add_plain_objects(product_objects OPTIMISED products/blas_test.cpp products/fold_test.cpp)
target_link_libraries(product_objects PUBLIC test_openblas)
add_kernel_objects(product_calls products/calls.cpp)
add_test_program(product_tests product_objects product_calls)
add_suite(products_host product_tests FILTER "-*/CUDA*:Several*:Capped*:Gpu*" ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(products product_tests 3 FILTER "*/CUDA*:Several*" ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(products product_tests 1 CAPPED FILTER "Capped*")
add_suite(products_large_gpu product_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)

# The folds, scans and ranges again, on kernels built for the debugger. Without optimisation a warp's
# threads drift apart, which shows a missing synchronisation.
if(TARGET test_debug_calls)
  add_test_program(device_debug_tests test_debug_calls fold_and_range_objects)
  add_suite(device_debug device_debug_tests FILTER "*/CUDA:*/CUDACut-*Large*" LABELS gpu)
else()
  add_skipped_entry(device_debug "kernels for the debugger are built only by nvcc, and where there is a GPU" gpu)
endif()
