# Debian keeps each version of libclang in a folder of its own.
file(GLOB prefixes /usr/lib/llvm-*)
list(SORT prefixes COMPARE NATURAL ORDER DESCENDING)
find_path(SKEPU_LIBCLANG_INCLUDES clang-c/Index.h PATHS ${prefixes} PATH_SUFFIXES include)
find_library(SKEPU_LIBCLANG clang HINTS ${SKEPU_LIBCLANG_INCLUDES}/.. PATH_SUFFIXES lib lib64)
if(NOT SKEPU_LIBCLANG_INCLUDES OR NOT SKEPU_LIBCLANG)
  message(STATUS "skepu: no libclang (libclang-dev), so skepu-mark and MARK are left out")
  return()
endif()

skepu_join(sources mark cursor.cpp declarations.cpp functions.cpp lambdas.cpp main.cpp output.cpp
           plan.cpp proxies.cpp sites.cpp sources.cpp standard_names.cpp types.cpp unit.cpp)
add_executable(skepu_mark ${sources})
add_executable(skepu::mark ALIAS skepu_mark)
set_target_properties(skepu_mark PROPERTIES OUTPUT_NAME skepu-mark EXPORT_NAME mark INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(skepu_mark SYSTEM PRIVATE ${SKEPU_LIBCLANG_INCLUDES})
# The static library gives it only the functions for files.
target_link_libraries(skepu_mark PRIVATE skepu_static ${SKEPU_LIBCLANG})
file(RELATIVE_PATH to_includes ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(skepu_mark PRIVATE SKEPU_MARK_INCLUDES="${to_includes}")
target_compile_options(skepu_mark PRIVATE -O1) # Its time goes to libclang.
skepu_set_warnings(skepu_mark)

if(SKEPU_INSTALL)
  install(TARGETS skepu_mark EXPORT skepuTargets)
else()
  set_target_properties(skepu_mark PROPERTIES EXCLUDE_FROM_ALL ON) # Until a program has MARK.
endif()
