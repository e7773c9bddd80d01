# The library's code. cmake/SkepuTargets.cmake links it, and makes the targets that users name.
add_library(skepu_objects OBJECT)
set_target_properties(skepu_objects PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
skepu_set_warnings(skepu_objects)

# Adds the .cpp files of some folders, as one unit.
function(add_folders name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  # The files that call CUDA hold no kernel. So the host compiler builds them, and the library suits
  # every architecture.
  if(NOT SKEPU_ENABLE_CUDA)
    list(FILTER sources EXCLUDE REGEX "^device/cuda/|/cublas.cpp$")
  endif()
  if(NOT SKEPU_ENABLE_MPI)
    list(REMOVE_ITEM sources cluster/mpi_wire.cpp)
  endif()
  skepu_join(sources ${name} ${sources})
  target_sources(skepu_objects PRIVATE ${sources})
endfunction()

add_folders(runtime runtime cluster)
add_folders(device device device/cuda device/emulated)
add_folders(diagnosis device/faults device/observe)
add_folders(memory memory containers)
add_folders(io io lib lib/blas)
add_folders(primitives host cuda lib/portable)
add_folders(tune tune tune/calls)
add_folders(exec exec exec/* bind patterns)

target_include_directories(skepu_objects PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(skepu_objects PRIVATE skepu_headers)
# These override the flags of an enclosing project: plugins must see the library's functions, and
# its code tests for NaN and infinity.
target_compile_options(skepu_objects PRIVATE -fvisibility=default -ffp-contract=off -fno-fast-math
  -fno-trapping-math)
target_compile_options(skepu_objects PRIVATE
  -fno-semantic-interposition "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

find_package(nlohmann_json 3.9 QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "skepu needs nlohmann_json 3.9 or later. Install it (nlohmann-json3-dev on "
                      "Debian and Ubuntu), or name its prefix in CMAKE_PREFIX_PATH.")
endif()
# Only its headers are used, and only here, so an installed copy does not depend on it.
target_include_directories(skepu_objects SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)

# Only the unit that needs a macro sees it, so finding a package later rebuilds nothing else.
function(define_in_io_unit source macro)
  set_property(SOURCE ${source} ${CMAKE_CURRENT_BINARY_DIR}/joined/io.cpp
               APPEND PROPERTY COMPILE_DEFINITIONS ${macro})
endfunction()

if(ZLIB_FOUND)
  define_in_io_unit(io/compression.cpp SKEPU_ZLIB)
  target_link_libraries(skepu_objects PRIVATE ZLIB::ZLIB)
endif()
define_in_io_unit(lib/blas/cblas.cpp "SKEPU_FOUND_CBLAS=\"${SKEPU_FOUND_CBLAS}\"")
define_in_io_unit(lib/blas/cublas.cpp "SKEPU_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
