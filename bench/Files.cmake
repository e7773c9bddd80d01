add_executable(bench_files files.cpp)
target_link_libraries(bench_files PRIVATE skepu::skepu bench_support)
list(APPEND programs bench_files)
