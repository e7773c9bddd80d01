# Warnings for the project's own targets. They never reach a user's.

option(SKEPU_WERROR "Treat warnings in the project's own code as errors" OFF)

function(skepu_set_warnings target)
  set(nvcc $<COMPILE_LANG_AND_ID:CUDA,NVIDIA>)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow>
    $<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-Wall -Wextra>
    $<${nvcc}:-Xcompiler=-Wall,-Wextra>)
  if(SKEPU_JOIN_SOURCES) # This would take a joined file for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
      $<$<AND:${nvcc},$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-Wno-subobject-linkage>)
  endif()
  if(SKEPU_WERROR)
    target_compile_options(${target} PRIVATE
      $<$<NOT:${nvcc}>:-Werror>
      $<${nvcc}:--Werror=all-warnings -Xcompiler=-Werror>)
  endif()
endfunction()
