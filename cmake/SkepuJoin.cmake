# Most of a small file's compile time goes to the standard headers, so the library and the tests
# compile related files as one unit. CMake's own UNITY_BUILD does not do that for CUDA before 3.31.
option(SKEPU_JOIN_SOURCES "Compile related files as one unit, which is quicker from cold" ON)

# skepu_join(<result> <unit's name> <source>...) gives the files to compile in place of the sources.
function(skepu_join result name)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
  list(LENGTH sources count)
  if(SKEPU_JOIN_SOURCES AND count GREATER 1)
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT text ${sources})
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/joined/${name}.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "@text@" @ONLY)
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
