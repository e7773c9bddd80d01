add_to_program(unit_tests plain interval_objects interval_set_test.cpp)
add_to_program(engine_tests plain memory_objects OPTIMISED
  coherence_test.cpp interop_test.cpp kept_pointer_test.cpp)
