include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/skepu)

install(TARGETS skepu_headers skepu_shared skepu_fast skepu_skepu EXPORT skepuTargets)
# Out of the linker's search path, so that a plugin cannot get a runtime of its own by mistake.
install(TARGETS skepu_static EXPORT skepuTargets DESTINATION ${CMAKE_INSTALL_LIBDIR}/skepu)
install(FILES ${exports} DESTINATION ${CMAKE_INSTALL_LIBDIR}/skepu)
set_target_properties(skepu_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON) # To find its own MPI.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/skepu DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT skepuTargets NAMESPACE skepu:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/skepuConfig.cmake.in
  ${PROJECT_BINARY_DIR}/skepuConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/skepuConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/skepuConfig.cmake
              ${PROJECT_BINARY_DIR}/skepuConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/SkepuAddExecutable.cmake
              ${CMAKE_CURRENT_LIST_DIR}/SkepuArchitectures.cmake
        DESTINATION ${package_dir})

# For Makefiles: skepu.pc has the flags of skepu::skepu for the host compiler, and skepu-nvcc.pc
# those for nvcc.

function(install_pkg_config name compiler)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "CFLAGS;LIBS")
  foreach(target skepu_headers skepu_fast skepu_skepu)
    get_property(macros TARGET ${target} PROPERTY INTERFACE_COMPILE_DEFINITIONS)
    list(TRANSFORM macros PREPEND -D)
    list(APPEND arg_CFLAGS ${macros})
  endforeach()
  list(JOIN arg_CFLAGS " " cflags)
  list(JOIN arg_LIBS " " libs)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/skepu.pc.in text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${name}.pc CONTENT "${text}" TARGET skepu_objects)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(host_cflags -std=c++20 -pthread ${host_flags} ${exact_host_flags})
set(host_libs -pthread [[-Wl,-rpath,${libdir}]] -Wl,${stay_loaded})
set(nvcc_libs [[-Xlinker=-rpath,${libdir}]] -Xlinker=${stay_loaded})
if(SKEPU_ENABLE_OPENMP)
  list(APPEND host_cflags ${OpenMP_CXX_FLAGS})
  list(APPEND host_libs ${OpenMP_CXX_FLAGS})
  list(APPEND nvcc_libs -Xcompiler=${OpenMP_CXX_FLAGS})
endif()
if(SKEPU_ENABLE_CUDA)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE cuda_includes)
  list(APPEND host_cflags ${cuda_includes})
  list(APPEND host_libs $<TARGET_FILE:CUDA::cudart_static> -ldl -lrt)
  foreach(entry IN LISTS SKEPU_PORTABLE_ARCHITECTURES)
    string(REGEX MATCH "[0-9]+" number ${entry})
    list(APPEND architecture_flags -gencode=arch=compute_${number},code=sm_${number})
  endforeach()
  list(APPEND architecture_flags -gencode=arch=compute_${number},code=compute_${number})
  list(JOIN architecture_flags " " architectures)
  install_pkg_config(skepu-nvcc nvcc
    CFLAGS ${nvcc_flags} ${exact_nvcc_flags} [[${architectures}]] LIBS ${nvcc_libs})
endif()
install_pkg_config(skepu "the host compiler" CFLAGS ${host_cflags} LIBS ${host_libs})
