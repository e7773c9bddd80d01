foreach(library skepu fast)
  add_executable(plain_${library} main.cpp)
  target_link_libraries(plain_${library} PRIVATE skepu::${library})
endforeach()
