# skepu::io, and text, .npy and .mtx files and tables. All of it runs on the host.

add_plain_objects(file_objects
  io_test.cpp mtx_test.cpp npy_test.cpp samples_test.cpp saving_test.cpp stored_test.cpp
  table_test.cpp text_file_test.cpp)
add_test_program(file_tests file_objects)
add_suite(files file_tests FILTER "*" LABELS address)

# project/test_files.py compares this program's results with those of NumPy and SciPy.
add_executable(convert_file convert.cpp)
target_link_libraries(convert_file PRIVATE skepu::skepu)
target_compile_options(convert_file PRIVATE -O0)
skepu_set_warnings(convert_file)
