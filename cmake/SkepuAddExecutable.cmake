# The commands below keep these policies, whichever version the user's project asks for.
cmake_policy(VERSION 3.24)

# The target is asked, not a variable, because it is the same in every folder that can see it.
function(_skepu_has_cuda result)
  get_target_property(definitions skepu::headers INTERFACE_COMPILE_DEFINITIONS)
  if("SKEPU_CUDA" IN_LIST definitions)
    set(${result} ON PARENT_SCOPE)
  else()
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

# Turns on CMake's CUDA language, if the library has the CUDA back end.
macro(skepu_enable_kernels)
  _skepu_has_cuda(_skepu_cuda)
  if(_skepu_cuda AND NOT CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit REQUIRED QUIET)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
    endif()
    if("${CMAKE_CUDA_COMPILER}$ENV{CUDACXX}" MATCHES "clang[^/]*$")
      # CMake's own error would say only that an internal variable is missing.
      if(CMAKE_VERSION VERSION_LESS 3.26 AND CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 13)
        message(FATAL_ERROR "CMake ${CMAKE_VERSION} cannot use Clang with CUDA ${CUDAToolkit_VERSION}. "
                            "Use a newer CMake, such as 4.5, or nvcc.")
      endif()
    elseif(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
      set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
    endif()
    enable_language(CUDA)
  endif()
  # CMake before 3.25.2 does not know that nvcc has C++20. Where the host compiler's default is
  # C++14, as Clang 14's is, it would put -std=c++17 after the library's flag.
  if(_skepu_cuda AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA"
     AND NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endmacro()

# skepu_add_executable(<name> [MARK] <source>...)
#
# Adds a program that links skepu::skepu and lands in bin/ of the build folder. With the CUDA back
# end its .cpp files go to the CUDA compiler, so that they can use a GPU; without, all its files
# are compiled as plain C++. With MARK, the compiler gets copies that skepu-mark has marked.
#
# It is a macro because CMake enables a language only at file scope: to call
# it from a function, first call skepu_enable_kernels() outside. A file's language holds for every
# target of its folder, so a file that must stay with the host compiler belongs in a library.
macro(skepu_add_executable name)
  skepu_enable_kernels()
  _skepu_add_executable(${name} ${ARGN})
endmacro()

# Gives the copies that skepu-mark makes of `sources` at each build of the target, and its stamp.
function(_skepu_mark target sources copies_result stamp_result)
  if(NOT TARGET skepu::mark)
    message(FATAL_ERROR "${target}: MARK needs skepu-mark, which skepu has only if it finds libclang. "
                        "Install that (libclang-dev on Debian and Ubuntu), and build skepu again.")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.marked)
  set(originals "")
  set(copies "")
  foreach(source IN LISTS sources)
    file(REAL_PATH "${source}" original)
    list(APPEND originals "${original}")
    list(APPEND copies "${folder}${original}")
    # For a quoted header that only a CUDA compiler includes, which skepu-mark does not see.
    cmake_path(GET original PARENT_PATH beside)
    set_property(SOURCE "${folder}${original}" PROPERTY INCLUDE_DIRECTORIES "${beside}")
  endforeach()

  # The tool must see the code that the compiler sees.
  set(flags "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,^-[DUI]>")
  foreach(config IN ITEMS "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER "CMAKE_CXX_FLAGS_${config}" variable)
    string(REGEX REPLACE "_$" "" variable ${variable})
    separate_arguments(words UNIX_COMMAND "${${variable}}")
    list(FILTER words INCLUDE REGEX "^-[DUI].")
    if(config)
      list(TRANSFORM words REPLACE ".+" "$<$<CONFIG:${config}>:\\0>")
    endif()
    list(APPEND flags ${words})
  endforeach()
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(macros "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  add_custom_command(OUTPUT ${folder}/marked.stamp BYPRODUCTS ${copies}
    COMMAND skepu::mark --copy-to ${folder} ${originals} -- ${flags} $<$<TARGET_EXISTS:OpenMP::OpenMP_CXX>:-fopenmp>
            "-I$<JOIN:${includes},;-I>" "-D$<JOIN:${macros},;-D>"
    DEPENDS skepu::mark ${originals} DEPFILE ${folder}/marked.d
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} COMMENT "Marking the functions of ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)
  set(${copies_result} "${copies}" PARENT_SCOPE)
  set(${stamp_result} ${folder}/marked.stamp PARENT_SCOPE)
endfunction()

function(_skepu_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MARK" "" "")
  set(compiled "\\.(cpp|cc|cxx|cu)$")
  set(sources ${arg_UNPARSED_ARGUMENTS})
  set(others ${arg_UNPARSED_ARGUMENTS})
  list(FILTER sources INCLUDE REGEX "${compiled}")
  list(FILTER others EXCLUDE REGEX "${compiled}")
  if(arg_MARK)
    # A .cu file has been marked by hand, and may hold kernels, which the tool cannot read.
    set(by_hand ${sources})
    list(FILTER by_hand INCLUDE REGEX "\\.cu$")
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
    _skepu_mark(${name} "${sources}" sources stamp)
    list(APPEND sources ${by_hand})
    list(APPEND others ${stamp})
  endif()
  add_executable(${name} ${others} ${sources})
  target_link_libraries(${name} PRIVATE skepu::skepu)
  if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  endif()
  _skepu_has_cuda(has_cuda)
  if(has_cuda)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
  else()
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
