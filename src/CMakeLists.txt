# skepu::fast is the library. skepu::skepu adds the flags that keep a * b + c from being fused, so
# that every back end rounds alike.
add_library(skepu_fast
  cluster/failure.cpp
  cluster/job.cpp
  cluster/node.cpp
  cluster/roll_call.cpp
  cluster/step.cpp
  containers/checks.cpp
  containers/first_rank.cpp
  containers/index.cpp
  containers/row_tiling.cpp
  containers/sparse_cache.cpp
  containers/sparse_matrix.cpp
  containers/sparse_pattern.cpp
  containers/text_file.cpp
  containers/text_lines.cpp
  cuda/stencil_plan.cpp
  exec/addresses.cpp
  exec/aliasing.cpp
  exec/automatic.cpp
  exec/call.cpp
  exec/call_trial.cpp
  exec/choose.cpp
  exec/execute.cpp
  exec/execution.cpp
  exec/explain.cpp
  exec/forest.cpp
  exec/halos.cpp
  exec/holdings.cpp
  exec/lines.cpp
  exec/observe.cpp
  exec/packing.cpp
  exec/pairs.cpp
  exec/placement.cpp
  exec/portions.cpp
  exec/rank_call.cpp
  exec/rank_folds.cpp
  exec/rank_split.cpp
  exec/settings.cpp
  exec/sparse_rows.cpp
  exec/split.cpp
  exec/stencil.cpp
  exec/stencil_layout.cpp
  exec/stream.cpp
  exec/subtrees.cpp
  exec/tally.cpp
  exec/tuning.cpp
  exec/violations.cpp
  host/fold.cpp
  host/histogram.cpp
  host/marks.cpp
  host/merge_sort.cpp
  host/patch.cpp
  host/prefixes.cpp
  host/radix_sort.cpp
  host/scan.cpp
  host/stencil.cpp
  lib/benchmark.cpp
  memory/assignment.cpp
  memory/borrowed.cpp
  memory/borrowed_window.cpp
  memory/buffer.cpp
  memory/buffer_state.cpp
  memory/copies.cpp
  memory/device_access.cpp
  memory/directory.cpp
  memory/eviction.cpp
  memory/exchange.cpp
  memory/fetch.cpp
  memory/host_storage.cpp
  memory/interval_set.cpp
  memory/kept_pointers.cpp
  memory/loans.cpp
  memory/page_faults.cpp
  memory/page_guard.cpp
  memory/room.cpp
  memory/round_trips.cpp
  runtime/backend.cpp
  runtime/busy_clock.cpp
  runtime/cuda_check.cpp
  runtime/descriptors.cpp
  runtime/device.cpp
  runtime/emulated/emulated_device.cpp
  runtime/emulated/emulated_queue.cpp
  runtime/emulated/faults.cpp
  runtime/environment.cpp
  runtime/error.cpp
  runtime/faults/cuda_codes.cpp
  runtime/faults/diagnosis.cpp
  runtime/faults/evidence.cpp
  runtime/faults/failure.cpp
  runtime/faults/health.cpp
  runtime/faults/in_flight.cpp
  runtime/faults/nvml.cpp
  runtime/faults/record.cpp
  runtime/faults/report.cpp
  runtime/faults/watch.cpp
  runtime/file_writing.cpp
  runtime/files.cpp
  runtime/handover.cpp
  runtime/host_memory.cpp
  runtime/lifeline.cpp
  runtime/log.cpp
  runtime/observe/activity.cpp
  runtime/observe/nvtx.cpp
  runtime/observe/observer.cpp
  runtime/observe/profile.cpp
  runtime/observe/timeline.cpp
  runtime/observe/trace.cpp
  runtime/peer_copies.cpp
  runtime/pending_value.cpp
  runtime/pipeline.cpp
  runtime/printf.cpp
  runtime/prng.cpp
  runtime/seat.cpp
  runtime/stack.cpp
  runtime/staging.cpp
  runtime/staging_copy.cpp
  runtime/text.cpp
  runtime/threads.cpp
  runtime/timer.cpp
  runtime/value_slots.cpp
  runtime/violation.cpp
  tune/bus.cpp
  tune/curve.cpp
  tune/decide.cpp
  tune/machine.cpp
  tune/model.cpp
  tune/plan.cpp
  tune/plan_file.cpp
  tune/plan_format.cpp
  tune/progress.cpp
  tune/trial.cpp
  tune/tuner.cpp
  tune/untuned.cpp)
add_library(skepu::fast ALIAS skepu_fast)
set_target_properties(skepu_fast PROPERTIES
  EXPORT_NAME fast OUTPUT_NAME skepu POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
skepu_set_warnings(skepu_fast)

# The second folder holds the file `skepu`, which cannot lie beside the folder of that name.
target_include_directories(skepu_fast
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/skepu/compat>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/skepu/compat>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(skepu_fast PUBLIC cxx_std_20)
target_compile_options(skepu_fast PRIVATE
  -fno-semantic-interposition "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
target_link_libraries(skepu_fast PUBLIC Threads::Threads)
target_link_libraries(skepu_fast PRIVATE ${CMAKE_DL_LIBS}) # For NVML, and the tool that NVTX loads.

find_package(nlohmann_json 3.9 QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "skepu needs nlohmann_json 3.9 or later. Install it (nlohmann-json3-dev on "
                      "Debian and Ubuntu), or name its prefix in CMAKE_PREFIX_PATH.")
endif()
# Only its headers are used, and only here, so an installed copy does not depend on it.
target_include_directories(skepu_fast SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)

set(nvcc "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>")
# The standard is a flag, not the feature cuda_std_20. CMake knows that only from 3.25.2, and
# refuses it for a plain C++ target in a folder whose sibling has enabled CUDA.
target_compile_options(skepu_fast INTERFACE
  "$<${nvcc}:-std=c++20;--extended-lambda;--Werror=cross-execution-space-call>")

# Only for users' code: nothing that is compiled here depends on it.
if(SKEPU_CHECKED)
  target_compile_definitions(skepu_fast INTERFACE SKEPU_CHECKED)
endif()

if(SKEPU_ENABLE_OPENMP)
  target_compile_definitions(skepu_fast PUBLIC SKEPU_OPENMP)
  target_link_libraries(skepu_fast PUBLIC OpenMP::OpenMP_CXX)
  target_compile_options(skepu_fast INTERFACE "$<${nvcc}:-Xcompiler=${OpenMP_CXX_FLAGS}>")
endif()

# These call the CUDA runtime but hold no kernel, so the host compiler builds them, and the library
# suits every architecture.
if(SKEPU_ENABLE_CUDA)
  target_sources(skepu_fast PRIVATE
    runtime/cuda/bus_id.cpp
    runtime/cuda/cuda_device.cpp
    runtime/cuda/cuda_queue.cpp
    runtime/cuda/memory_pool.cpp
    runtime/cuda/printf_buffer.cpp
    runtime/cuda/workspaces.cpp)
  target_compile_definitions(skepu_fast PUBLIC SKEPU_CUDA SKEPU_HYBRID)
  target_link_libraries(skepu_fast PUBLIC CUDA::cudart_static)
endif()

if(SKEPU_ENABLE_MPI)
  target_sources(skepu_fast PRIVATE cluster/mpi_wire.cpp)
  target_compile_definitions(skepu_fast PUBLIC SKEPU_MPI)
  target_link_libraries(skepu_fast PUBLIC MPI::MPI_CXX)
endif()

include(lib/Blas.cmake)
include(lib/Files.cmake)

# The library's own code tests for NaN and infinity, whatever flags the enclosing project has. The
# link option keeps a shared library from setting flush-to-zero in every program that loads it.
target_compile_options(skepu_fast PRIVATE -ffp-contract=off -fno-fast-math)
target_link_options(skepu_fast PRIVATE -fno-fast-math -fno-unsafe-math-optimizations)

add_library(skepu_skepu INTERFACE)
add_library(skepu::skepu ALIAS skepu_skepu)
set_target_properties(skepu_skepu PROPERTIES EXPORT_NAME skepu)
target_link_libraries(skepu_skepu INTERFACE skepu_fast)

# With this macro, core/equal_bits.hpp refuses -ffast-math and the parts of it that a compiler
# announces. Flags that no macro reveals are overridden instead.
target_compile_definitions(skepu_skepu INTERFACE SKEPU_EQUAL_BITS)
target_compile_options(skepu_skepu INTERFACE
  "$<${nvcc}:--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true>")

# Gives flags to the host compiler of a user's target, also where nvcc drives it.
function(add_host_flags condition)
  foreach(flag IN LISTS ARGN)
    target_compile_options(skepu_skepu INTERFACE
      "$<$<AND:${condition},$<COMPILE_LANGUAGE:CXX>>:${flag}>"
      "$<$<AND:${condition},${nvcc}>:-Xcompiler=${flag}>")
  endforeach()
endfunction()

add_host_flags(1 -ffp-contract=off)
add_host_flags("$<CXX_COMPILER_ID:Clang>"
  -fno-associative-math -fno-reciprocal-math -fsigned-zeros -fno-approx-func)
target_link_options(skepu_skepu INTERFACE # Or the program would start with flush-to-zero.
  "$<$<LINK_LANG_AND_ID:CXX,Clang>:-fno-unsafe-math-optimizations>")
# GCC 12.1 and 12.2 vectorise a complex product with vfmaddsub despite -ffp-contract=off. Only
# turning off the vectoriser, or every instruction set with that instruction, prevents it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(version "$<CXX_COMPILER_VERSION>")
  add_host_flags(
    "$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:${version},12>,$<VERSION_LESS:${version},12.3>"
    -mno-fma -mno-fma4 -mno-avx512f)
endif()
