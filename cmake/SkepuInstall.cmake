include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/skepu)

install(TARGETS skepu_fast skepu_skepu EXPORT skepuTargets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/skepu DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT skepuTargets NAMESPACE skepu:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/skepuConfig.cmake.in
  ${PROJECT_BINARY_DIR}/skepuConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/skepuConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/skepuConfig.cmake
              ${PROJECT_BINARY_DIR}/skepuConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/SkepuAddExecutable.cmake
        DESTINATION ${package_dir})
