skepu_enable_kernels()

foreach(level IN LISTS MIXED_LEVELS)
  add_library(host_${level} OBJECT host.cpp)
  add_library(device_${level} OBJECT device.cu)
  foreach(part host_${level} device_${level})
    target_link_libraries(${part} PRIVATE skepu::skepu)
    target_compile_options(${part} PRIVATE -${level})
  endforeach()

  # Of an inline function that both files define, the linker keeps the first copy.
  set(host $<TARGET_OBJECTS:host_${level}>)
  set(device $<TARGET_OBJECTS:device_${level}>)
  add_executable(host_first_${level} ${host} ${device})
  add_executable(device_first_${level} ${device} ${host})
  target_link_libraries(host_first_${level} PRIVATE skepu::skepu)
  target_link_libraries(device_first_${level} PRIVATE skepu::skepu)
endforeach()
