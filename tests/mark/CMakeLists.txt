# Programs with no marks that are built with MARK. project/test_mark.py tests the tool by itself.
if(NOT TARGET skepu::mark)
  add_skipped_entry(marked "skepu-mark was not built, for want of libclang" project)
  return()
endif()

skepu_add_executable(marked_tests MARK style_test.cpp other_file.cpp)
target_link_libraries(marked_tests PRIVATE test_support GTest::gtest_main)
skepu_set_host_optimisation(marked_tests -O0)
add_dependencies(skepu_tests marked_tests)
add_suite(marked_host marked_tests FILTER "-*/CUDA*")
add_suites_on_devices(marked marked_tests 2 FILTER "*/CUDA*")

# For clang-tidy, which takes each file's flags from the build.
add_library(unmarked_style OBJECT EXCLUDE_FROM_ALL style_test.cpp other_file.cpp)
target_link_libraries(unmarked_style PRIVATE test_support)

# Our examples with their marks taken off. project/test_examples.py compares them with the originals.
if(TARGET skepu_examples)
  foreach(name k_means monte_carlo nbody)
    set(original ${PROJECT_SOURCE_DIR}/examples/${name}.cpp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
    file(READ ${original} text)
    string(REPLACE "SKEPU_FUNCTION " "" text "${text}")
    string(REPLACE "SKEPU_LAMBDA(" "([]" text "${text}")
    string(REGEX REPLACE "skepu::fn<([a-zA-Z]+)>" "\\1" text "${text}")
    if(name STREQUAL monte_carlo) # The others also compute their input with portable::.
      string(REGEX REPLACE "portable::([a-z])" "std::\\1" text "${text}")
    endif()
    file(CONFIGURE OUTPUT unmarked/${name}.cpp CONTENT "@text@" @ONLY)
    skepu_add_executable(unmarked_${name} MARK ${CMAKE_CURRENT_BINARY_DIR}/unmarked/${name}.cpp)
    target_include_directories(unmarked_${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    skepu_set_host_optimisation(unmarked_${name} -O1)
    add_dependencies(skepu_examples unmarked_${name})
  endforeach()
endif()
