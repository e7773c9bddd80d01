add_to_program(unit_tests plain container_objects
  matrix_test.cpp sparse_matrix_test.cpp tensor_test.cpp vector_test.cpp)
add_to_program(skeleton_tests kernel region_data_objects region_data_test.cpp)
