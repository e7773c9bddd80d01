# What gemm needs to reach cuBLAS and a CBLAS. Both are loaded at run time, so neither is linked.

target_sources(skepu_fast PRIVATE exec/foreign.cpp lib/blas/cblas.cpp lib/blas/gemm_version.cpp lib/blas/operands.cpp)

if(SKEPU_ENABLE_CUDA)
  target_sources(skepu_fast PRIVATE lib/blas/cublas.cpp)
  set_source_files_properties(lib/blas/cublas.cpp PROPERTIES
    COMPILE_DEFINITIONS "SKEPU_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
endif()
