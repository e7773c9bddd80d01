# The targets that users link. skepu::fast is the library. skepu::skepu adds the flags that keep
# a * b + c from being fused, so that every back end rounds alike.

function(add_exported_library name)
  add_library(skepu_${name} ${ARGN})
  add_library(skepu::${name} ALIAS skepu_${name})
  set_target_properties(skepu_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

# What the headers need, in the library and in a user's code alike.

add_exported_library(headers INTERFACE)
# The second folder holds the file `skepu`, which cannot lie beside the folder of that name.
target_include_directories(skepu_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/skepu/compat>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/skepu/compat>)
target_compile_features(skepu_headers INTERFACE cxx_std_20)
target_link_libraries(skepu_headers INTERFACE Threads::Threads)
if(SKEPU_ENABLE_OPENMP)
  target_compile_definitions(skepu_headers INTERFACE SKEPU_OPENMP)
  target_link_libraries(skepu_headers INTERFACE OpenMP::OpenMP_CXX)
endif()
if(SKEPU_ENABLE_CUDA)
  target_compile_definitions(skepu_headers INTERFACE SKEPU_CUDA SKEPU_HYBRID)
  target_link_libraries(skepu_headers INTERFACE CUDA::cudart_static)
endif()
if(SKEPU_ENABLE_MPI)
  target_compile_definitions(skepu_headers INTERFACE SKEPU_MPI)
  target_link_libraries(skepu_headers INTERFACE MPI::MPI_CXX)
endif()

# The runtime: devices, settings and the state of containers. A process must have only one. So every
# shared library and plugin links libskepu.so. A program links the same code statically, and exports
# it. The loader then binds its plugins to that copy, and libskepu.so lies unused.

add_exported_library(shared SHARED $<TARGET_OBJECTS:skepu_objects>)
add_exported_library(static STATIC $<TARGET_OBJECTS:skepu_objects>)
set_target_properties(skepu_shared PROPERTIES
  OUTPUT_NAME skepu VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(runtime skepu_shared skepu_static)
  target_link_libraries(${runtime} PUBLIC skepu_headers PRIVATE ${CMAKE_DL_LIBS})
  if(ZLIB_FOUND)
    target_link_libraries(${runtime} PRIVATE ZLIB::ZLIB)
  endif()
endforeach()
# Or it would set flush-to-zero in every program that loads it.
target_link_options(skepu_shared PRIVATE -fno-fast-math -fno-unsafe-math-optimizations)

# Idle threads, queued kernels and containers refer to code, so dlclose must not unmap any.
set(stay_loaded -z,nodelete)
target_link_options(skepu_shared PRIVATE LINKER:${stay_loaded} INTERFACE LINKER:${stay_loaded})

set(exports ${PROJECT_BINARY_DIR}/skepu.exports)
add_custom_command(TARGET skepu_shared POST_BUILD BYPRODUCTS ${exports} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:skepu_shared> -DOUTPUT=${exports}
          -P ${CMAKE_CURRENT_LIST_DIR}/SkepuListExports.cmake)
add_dependencies(skepu_static skepu_shared)
target_link_options(skepu_static INTERFACE
  "$<BUILD_INTERFACE:LINKER:--dynamic-list=${exports}>"
  "$<INSTALL_INTERFACE:LINKER:--dynamic-list=$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/skepu/skepu.exports>")

add_exported_library(fast INTERFACE)
if(BUILD_SHARED_LIBS)
  target_link_libraries(skepu_fast INTERFACE skepu_headers skepu_shared)
else()
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_link_libraries(skepu_fast INTERFACE skepu_headers
    "$<${is_program}:$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_NAME:skepu_static>>>"
    "$<$<NOT:${is_program}>:$<TARGET_NAME:skepu_shared>>")
endif()
# Only for users' code: nothing in the runtime depends on it.
if(SKEPU_CHECKED)
  target_compile_definitions(skepu_fast INTERFACE SKEPU_CHECKED)
endif()

# Compiler flags. The lists also go into the files for pkg-config.

set(nvcc "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>")
# The standard is a flag, not the feature cuda_std_20. CMake knows that only from 3.25.2, and
# refuses it for a plain C++ target in a folder whose sibling has enabled CUDA.
set(nvcc_flags -std=c++20 --extended-lambda --Werror=cross-execution-space-call)
if(SKEPU_ENABLE_OPENMP)
  list(APPEND nvcc_flags -Xcompiler=${OpenMP_CXX_FLAGS})
endif()
# Without these, `sqrt` and branches keep a loop from vectorising. With the default rounding mode
# they change no result. -frounding-math must not be added: GCC 12 miscompiles arrays of constants.
set(host_flags -fno-math-errno -fno-trapping-math)
list(TRANSFORM host_flags PREPEND -Xcompiler= OUTPUT_VARIABLE host_flags_for_nvcc)
list(APPEND nvcc_flags ${host_flags_for_nvcc})

# Clang's square root of a float is approximate on a GPU unless it is told otherwise, which nvcc's
# is not. Its OpenMP needs its own runtime, so it is on only if Clang compiles the other files too.
# It would warn of each of CUB's loops that it does not unroll.
set(clang_cuda "$<COMPILE_LANG_AND_ID:CUDA,Clang>")
set(clang_cuda_flags -std=c++20 -Wno-unknown-cuda-version -Wno-pass-failed ${host_flags}
    "SHELL:-Xarch_device -mllvm=-nvvm-reflect-add=__CUDA_PREC_SQRT=1")
if(SKEPU_ENABLE_OPENMP AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  list(APPEND clang_cuda_flags ${OpenMP_CXX_FLAGS})
endif()
target_compile_options(skepu_fast INTERFACE "$<${nvcc}:${nvcc_flags}>"
  "$<${clang_cuda}:${clang_cuda_flags}>" "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")

add_exported_library(skepu INTERFACE)
target_link_libraries(skepu_skepu INTERFACE skepu_fast)

# With this macro, core/equal_bits.hpp refuses -ffast-math and the parts of it that a compiler
# announces. Flags that no macro reveals are overridden instead.
target_compile_definitions(skepu_skepu INTERFACE SKEPU_EQUAL_BITS)
set(exact_nvcc_flags --fmad=false --ftz=false --prec-div=true --prec-sqrt=true)

# Adds flags for the host compiler of a user's target, also where nvcc drives it.
macro(add_exact_flags condition)
  foreach(flag ${ARGN})
    list(APPEND exact_host_flags "$<$<AND:${condition}>:${flag}>")
    list(APPEND exact_nvcc_flags "$<$<AND:${condition}>:-Xcompiler=${flag}>")
  endforeach()
endmacro()

set(exact_host_flags "")
add_exact_flags(1 -ffp-contract=off)
set(exact_clang_flags -fno-associative-math -fno-reciprocal-math -fsigned-zeros -fno-approx-func)
add_exact_flags("$<CXX_COMPILER_ID:Clang>" ${exact_clang_flags})
list(APPEND exact_clang_flags -ffp-contract=off -fno-gpu-flush-denormals-to-zero)
# GCC 12.1 and 12.2 vectorise a complex product with vfmaddsub despite -ffp-contract=off. Only
# turning off the vectoriser, or every instruction set with that instruction, prevents it. The loops
# that turn them on again are searched for it (src/host/vectorised.cpp).
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(version "$<CXX_COMPILER_VERSION>")
  add_exact_flags(
    "$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:${version},12>,$<VERSION_LESS:${version},12.3>"
    -mno-fma -mno-fma4 -mno-avx512f)
endif()
target_compile_options(skepu_skepu INTERFACE "$<${nvcc}:${exact_nvcc_flags}>"
  "$<${clang_cuda}:${exact_clang_flags}>" "$<$<COMPILE_LANGUAGE:CXX>:${exact_host_flags}>")
target_link_options(skepu_skepu INTERFACE # Or the program would start with flush-to-zero.
  "$<$<LINK_LANG_AND_ID:CXX,Clang>:-fno-unsafe-math-optimizations>")
