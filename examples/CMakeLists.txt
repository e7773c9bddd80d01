add_custom_target(skepu_examples)

macro(add_example name)
  skepu_add_executable(${name} ${name}.cpp)
  skepu_set_warnings(${name})
  add_dependencies(skepu_examples ${name})
endmacro()

add_example(bad_index)
add_example(dot_product)
add_example(life)
add_example(matrix_vector)
add_example(monte_carlo)
add_example(multi_gpu)
add_example(nbody)

skepu_add_executable(bad_index_checked bad_index.cpp)
target_compile_definitions(bad_index_checked PRIVATE SKEPU_CHECKED)
skepu_set_warnings(bad_index_checked)
add_dependencies(skepu_examples bad_index_checked)

find_package(CLI11 2.1 QUIET)
if(CLI11_FOUND)
  # Nothing in it is timed, and optimising CLI11's templates takes long.
  add_library(example_command_line STATIC command_line.cpp)
  target_link_libraries(example_command_line PRIVATE skepu::skepu CLI11::CLI11)
  target_compile_options(example_command_line PRIVATE -O0)
  skepu_set_warnings(example_command_line)

  foreach(name cg pagerank)
    add_example(${name})
    target_link_libraries(${name} PRIVATE example_command_line)
  endforeach()
else()
  message(STATUS "skepu: no CLI11 2.1 or later (libcli11-dev), so cg, pagerank and image_pipeline "
                 "are left out")
endif()

find_package(PNG 1.6 QUIET)
if(NOT PNG_FOUND)
  message(STATUS "skepu: no libpng (libpng-dev), so the examples that use images are left out")
  return()
endif()

# No skeleton is called in these, so the host compiler builds them.
add_library(example_images STATIC image.cpp png_file.cpp)
set_target_properties(example_images PROPERTIES CXX_STANDARD 20)
target_link_libraries(example_images PRIVATE PNG::PNG)
skepu_set_warnings(example_images)

foreach(name edges heat mandelbrot psnr summed_area)
  add_example(${name})
  target_link_libraries(${name} PRIVATE example_images)
endforeach()

if(CLI11_FOUND)
  add_example(image_pipeline)
  target_link_libraries(image_pipeline PRIVATE example_command_line example_images)
endif()
