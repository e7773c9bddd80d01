# The library as one file, which builds several times as fast and shows that no names clash.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(skepu GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(skepu)
else()
  add_subdirectory(${SOURCE_TREE} skepu)
endif()
