find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR NOT SKEPU_ENABLE_OPENMP)
  message(STATUS "skepu: the benchmarks need Google Benchmark and OpenMP, and are left out")
  return()
endif()

add_library(bench_support STATIC compare.cpp)
target_link_libraries(bench_support PUBLIC benchmark::benchmark)
target_compile_features(bench_support PUBLIC cxx_std_20)

skepu_add_executable(bench_memory memory.cu)
target_link_libraries(bench_memory PRIVATE bench_support)

set(programs bench_memory)
set(libraries bench_support)

# The peers never link skepu::skepu, so they keep their compiler's usual, fused arithmetic. Any
# further flags are given to both sides.
macro(add_cpu_benchmark name)
  add_library(${name}_peers STATIC cpu_peers.cpp)
  target_link_libraries(${name}_peers PRIVATE OpenMP::OpenMP_CXX)
  target_compile_features(${name}_peers PRIVATE cxx_std_20)
  target_compile_options(${name}_peers PRIVATE -ffp-contract=fast PUBLIC ${ARGN})
  add_executable(${name} cpu.cpp)
  target_link_libraries(${name} PRIVATE skepu::skepu bench_support ${name}_peers)
  list(APPEND programs ${name})
  list(APPEND libraries ${name}_peers)
endmacro()
add_cpu_benchmark(bench_cpu)
add_cpu_benchmark(bench_cpu_native -march=native)

if(SKEPU_ENABLE_CUDA)
  add_library(bench_gpu_peers STATIC gpu_peers.cu)
  target_link_libraries(bench_gpu_peers PRIVATE skepu::fast)
  skepu_add_executable(bench_gpu gpu.cu)
  target_link_libraries(bench_gpu PRIVATE bench_support bench_gpu_peers)
  list(APPEND programs bench_gpu)
  list(APPEND libraries bench_gpu_peers)
endif()

foreach(target IN LISTS programs libraries)
  skepu_set_warnings(${target})
endforeach()
add_custom_target(skepu_bench DEPENDS ${programs})
