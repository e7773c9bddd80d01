# The diagnosis of faults. A GPU cannot be broken to order, so the tests build stand-ins for NVML,
# each in a folder that a fresh process puts first in its LD_LIBRARY_PATH.

set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/nvml)

function(add_nvml_stand_in variant)
  add_library(nvml_${variant} MODULE faults/stand_in.cpp)
  set_target_properties(nvml_${variant} PROPERTIES
    OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY $<1:${stand_ins}/${variant}>)
  target_include_directories(nvml_${variant} PRIVATE
    ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_compile_features(nvml_${variant} PRIVATE cxx_std_20)
  target_compile_definitions(nvml_${variant} PRIVATE ${ARGN})
  skepu_set_warnings(nvml_${variant})
endfunction()

add_nvml_stand_in(whole)
add_nvml_stand_in(old STAND_IN_IS_OLD)
# The loader stops at this file, so NVML is missing even on a machine that has it.
file(WRITE ${stand_ins}/broken/libnvidia-ml.so.1 "")

add_plain_objects(diagnosis_objects
  faults/codes_test.cpp
  faults/fixture.cpp
  faults/hardware_test.cpp
  faults/record_test.cpp
  faults/unknowns_test.cpp)
if(SKEPU_ENABLE_CUDA)
  target_sources(diagnosis_objects PRIVATE faults/gpu_test.cpp)
endif()
target_compile_definitions(diagnosis_objects PRIVATE SKEPU_TEST_STAND_INS="${stand_ins}")
add_executable(diagnosis_tests)
finish_test_program(diagnosis_tests diagnosis_objects ${CMAKE_DL_LIBS})
add_dependencies(diagnosis_tests nvml_whole nvml_old)

add_suite(diagnosis diagnosis_tests FILTER "-Gpu*" LABELS unit threads)
if(SKEPU_ENABLE_CUDA)
  add_suite(diagnosis_gpu diagnosis_tests FILTER "Gpu*" LABELS gpu ENVIRONMENT SKEPU_DEVICES=0)
endif()
