skepu_enable_kernels()

add_library(plugin_code OBJECT plugin.cpp)
set_target_properties(plugin_code PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_link_libraries(plugin_code PUBLIC skepu::skepu)
if(CMAKE_CUDA_COMPILER_LOADED)
  set_source_files_properties(plugin.cpp PROPERTIES LANGUAGE CUDA)
endif()

foreach(plugin first second)
  add_library(${plugin} MODULE)
  target_link_libraries(${plugin} PRIVATE plugin_code)
endforeach()

add_executable(loader loader.cpp)
target_link_libraries(loader PRIVATE skepu::skepu ${CMAKE_DL_LIBS})
