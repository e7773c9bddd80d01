# Products of a matrix and a vector: MapReduce, gemv and csrmv.

add_plain_objects(product_objects products/blas_test.cpp products/fold_test.cpp)
target_link_libraries(product_objects PUBLIC test_openblas)
skepu_add_executable(product_tests products/calls.cpp)
finish_test_program(product_tests product_objects)

add_suite(products_host product_tests FILTER "-*/CUDA*:Several*:Capped*"
          LABELS skeletons ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(products product_tests 3 FILTER "*/CUDA*:Several*"
                      ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_suites_on_devices(products product_tests 1 CAPPED FILTER "Capped*")
