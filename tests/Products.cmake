# Products of a matrix and a vector: MapReduce, gemv and csrmv.

add_plain_objects(product_objects products/blas_test.cpp products/fold_test.cpp)
target_link_libraries(product_objects PUBLIC test_openblas)
skepu_add_executable(product_tests products/calls.cpp)
finish_test_program(product_tests product_objects)

add_suite(products_host product_tests FILTER "-*/CUDA*:Several*:Capped*"
          LABELS skeletons ENVIRONMENT OPENBLAS_NUM_THREADS=1)
foreach(kind_one_several IN ITEMS "emulated;SKEPU_EMULATED_DEVICES=1;SKEPU_EMULATED_DEVICES=3"
                                  "gpu;SKEPU_DEVICES=0;SKEPU_DEVICES=0,0,0")
  list(POP_FRONT kind_one_several kind one several)
  add_suite(products_${kind} product_tests FILTER "*/CUDA*:Several*"
            LABELS skeletons ${kind} ENVIRONMENT ${several} OPENBLAS_NUM_THREADS=1)
  add_suite(products_${kind}_capped product_tests FILTER "Capped*"
            LABELS skeletons ${kind} ENVIRONMENT ${one} SKEPU_DEVICE_MEMORY=1M)
endforeach()
