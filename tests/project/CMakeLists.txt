# Tests of the project as a whole: its sources, diagnostics, CMake package, examples and manual.

add_custom_target(skepu_project_tests)
add_dependencies(skepu_project_tests skepu_static)
if(TARGET skepu_examples)
  add_dependencies(skepu_project_tests skepu_examples)
endif()

if(TARGET skepu_mark)
  add_dependencies(skepu_project_tests skepu_mark)
endif()

if(TARGET skepu_tool)
  skepu_add_executable(bench_tool_with_a_flaw wrong_workloads.cpp)
  target_link_libraries(bench_tool_with_a_flaw PRIVATE skepu_tool_core)
  skepu_set_warnings(bench_tool_with_a_flaw)
  add_dependencies(skepu_project_tests skepu_tool bench_tool_with_a_flaw)
endif()

file(GLOB snippets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/doc/snippets/*.cpp)
foreach(source IN LISTS snippets)
  cmake_path(GET source STEM name)
  skepu_add_executable(snippet_${name} ${source})
  skepu_set_warnings(snippet_${name})
  skepu_set_host_optimisation(snippet_${name} -O0)
  add_dependencies(skepu_project_tests snippet_${name})
  add_test(NAME project.snippet.${name} COMMAND snippet_${name})
  set_tests_properties(project.snippet.${name} PROPERTIES LABELS project TIMEOUT 120)
endforeach()

# Only compiled: for the oldest and the newest architecture, with warnings as errors.
if(SKEPU_ENABLE_CUDA)
  add_library(every_skeleton OBJECT every_skeleton.cpp)
  set_source_files_properties(every_skeleton.cpp PROPERTIES LANGUAGE CUDA)
  set(newest 120)
  if(CUDAToolkit_VERSION VERSION_LESS 12.8)
    set(newest 90)
  endif()
  set_target_properties(every_skeleton PROPERTIES CUDA_ARCHITECTURES "75-real;${newest}-real")
  target_link_libraries(every_skeleton PRIVATE skepu::skepu)
  target_compile_options(every_skeleton PRIVATE $<IF:$<BOOL:${SKEPU_USES_NVCC}>,--Werror=all-warnings,-Werror>)
  skepu_set_host_optimisation(every_skeleton -O0)
  add_dependencies(skepu_project_tests every_skeleton)
endif()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "skepu: no Python 3.9 or later, so the project's own checks will be skipped")
endif()
set(python ${Python3_EXECUTABLE})

# What support.py needs to know of this build.
set(nvcc "")
if(SKEPU_ENABLE_CUDA)
  set(nvcc $<IF:$<BOOL:${SKEPU_USES_NVCC}>,${CMAKE_CUDA_COMPILER},${CUDAToolkit_NVCC_EXECUTABLE}>)
endif()
list(JOIN CUDAToolkit_INCLUDE_DIRS ":" cuda_includes)
list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
set(settings
  SKEPU_PROJECT_BUILD=${PROJECT_BINARY_DIR}
  SKEPU_PROJECT_CMAKE=${CMAKE_COMMAND}
  SKEPU_PROJECT_GENERATOR=${CMAKE_GENERATOR}
  SKEPU_PROJECT_CXX=${CMAKE_CXX_COMPILER}
  SKEPU_PROJECT_NVCC=${nvcc}
  SKEPU_PROJECT_CUDA_INCLUDES=${cuda_includes}
  SKEPU_PROJECT_ARCHITECTURES=${architectures}
  SKEPU_PROJECT_OPENMP=$<BOOL:${SKEPU_ENABLE_OPENMP}>
  SKEPU_PROJECT_MPIEXEC=$<$<TARGET_EXISTS:rank_job>:${MPIEXEC_EXECUTABLE}>
  SKEPU_PROJECT_INSTALL=$<BOOL:${SKEPU_INSTALL}>
  SKEPU_PROJECT_EXAMPLES=$<TARGET_EXISTS:skepu_examples>
  SKEPU_PROJECT_APPLICATIONS=$<TARGET_EXISTS:cg>
  SKEPU_PROJECT_CUFFT=$<TARGET_EXISTS:low_pass>
  SKEPU_PROJECT_MARK=$<TARGET_EXISTS:skepu_mark>
  SKEPU_PROJECT_TOOL=$<TARGET_EXISTS:skepu_tool>
  SKEPU_PROJECT_PNG=$<TARGET_EXISTS:psnr>)

# add_check(<name> <module>[.<class>] [<NAME=value>...])
function(add_check name tests)
  if(Python3_FOUND)
    add_test(NAME project.${name}
      COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${tests}
              ${PROJECT_BINARY_DIR}/test-results/project.${name}.json)
  else()
    add_test(NAME project.${name} COMMAND sh -c "echo 'Python 3.9 or later was not found'; exit 77")
  endif()
  set_tests_properties(project.${name} PROPERTIES
    LABELS project ENVIRONMENT "${settings};${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# The slowest come first, so that a parallel run ends evenly.
add_check(consumer.fetched test_consumer.Fetched)
set_property(TEST project.consumer.fetched APPEND PROPERTY LABELS repeat) # Of add_subdirectory.
add_check(consumer.installed test_consumer.Installed)
add_check(consumer.without_cuda test_consumer.WithoutCuda)
add_check(routes.mark test_routes.Mark)
add_check(routes.clang test_routes.Clang)
add_check(diagnostics.nvcc test_diagnostics.UnderNvcc)
add_check(diagnostics.host test_diagnostics.UnderHostCompiler)
add_check(headers.nvcc test_headers.UnderNvcc)
add_check(headers.host test_headers.UnderHostCompiler)
add_check(checks_off test_checks_off)
add_check(mark test_mark)
add_check(flags test_flags)
add_check(vectors test_vectors)
add_check(printf.nvcc test_printf.UnderNvcc)
add_check(printf.host test_printf.UnderHostCompiler)
add_check(bench_tool test_bench_tool)
add_check(applications test_applications)
add_check(examples test_examples)
add_check(jobs test_jobs ${mpi_settings})
add_check(psnr test_psnr)
# These run programs on a GPU, where there is one.
set_tests_properties(project.bench_tool project.applications project.examples project.jobs project.psnr
                     PROPERTIES RESOURCE_LOCK gpu)
add_check(cuda_calls test_cuda_calls)
add_check(layers test_layers)
add_check(doc_snippets test_doc_snippets)
add_check(scripts test_scripts)

# The system's Python may have NumPy and SciPy where the first on the path does not.
foreach(candidate IN ITEMS /usr/bin/python3 ${Python3_EXECUTABLE})
  execute_process(COMMAND ${candidate} -c "import scipy" RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(python ${candidate})
  endif()
endforeach()

foreach(name add_at correlate)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE skepu::skepu)
  skepu_set_warnings(${name})
  skepu_set_host_optimisation(${name} -O0)
  add_dependencies(skepu_project_tests ${name})
endforeach()
add_check(scipy test_scipy)

if(TARGET convert_file)
  add_dependencies(skepu_project_tests convert_file)
  add_check(files test_files SKEPU_PROJECT_CONVERTER=$<TARGET_FILE:convert_file>)
endif()
