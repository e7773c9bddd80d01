# skepu::io, and .npy and .mtx files. All of it runs on the host.

add_plain_objects(file_objects
  files/io_test.cpp
  files/mtx_test.cpp
  files/npy_test.cpp
  files/samples_test.cpp
  files/saving_test.cpp
  files/stored_test.cpp)
target_compile_definitions(file_objects PRIVATE SKEPU_TEST_ROOT="${PROJECT_SOURCE_DIR}")
add_executable(file_tests)
finish_test_program(file_tests file_objects)

add_suite(files file_tests FILTER "*" LABELS unit)

# Against NumPy and SciPy, which the system's Python may have where the first on the path does not.

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()
set(python ${Python3_EXECUTABLE})
foreach(candidate IN ITEMS ${Python3_EXECUTABLE} /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import scipy" RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(python ${candidate})
    break()
  endif()
endforeach()

add_executable(convert_file files/convert.cpp)
target_link_libraries(convert_file PRIVATE skepu::skepu)
target_compile_options(convert_file PRIVATE -O0)
skepu_set_warnings(convert_file)
cmake_language(DEFER CALL add_dependencies skepu_project_tests convert_file)

add_test(NAME project.files
         COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/project/run.py test_files
                 ${PROJECT_BINARY_DIR}/test-results/project.files.json)
set_tests_properties(project.files PROPERTIES
  LABELS project ENVIRONMENT SKEPU_PROJECT_CONVERTER=$<TARGET_FILE:convert_file>
  SKIP_RETURN_CODE 77 TIMEOUT 900)
