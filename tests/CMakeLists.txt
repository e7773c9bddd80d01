find_package(GTest QUIET)
if(GTest_FOUND)
  include(${CMAKE_CURRENT_SOURCE_DIR}/Suites.cmake)
else()
  message(STATUS "skepu: GoogleTest was not found (libgtest-dev), so its tests are left out")
endif()

add_subdirectory(project)
