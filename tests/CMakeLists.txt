# A folder for each layer of the library, from the lowest up. support/ has what they share.

find_package(GTest QUIET)
if(GTest_FOUND)
  foreach(folder support runtime device memory containers io tune exec bind patterns skeletons lib cluster)
    add_subdirectory(${folder})
  endforeach()
else()
  message(STATUS "skepu: GoogleTest was not found (libgtest-dev), so its tests are left out")
endif()

add_subdirectory(project)
