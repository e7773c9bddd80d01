# Finds the optional back ends. Each but MPI is on where it is found; asking for one that is
# missing stops the configuration, so that a build never lacks it in silence.

find_package(Threads REQUIRED)

if(NOT DEFINED SKEPU_ENABLE_OPENMP OR SKEPU_ENABLE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
option(SKEPU_ENABLE_OPENMP "Build the OpenMP back end" ${OpenMP_CXX_FOUND})
if(SKEPU_ENABLE_OPENMP AND NOT OpenMP_CXX_FOUND)
  message(FATAL_ERROR "SKEPU_ENABLE_OPENMP is on, but the compiler has no OpenMP. Install it "
                      "(libomp-dev for Clang), or pass -DSKEPU_ENABLE_OPENMP=OFF.")
endif()

if(NOT DEFINED SKEPU_ENABLE_CUDA OR SKEPU_ENABLE_CUDA)
  # 12.1 raised the limit on a kernel's parameters from 4 KiB to 32.
  find_package(CUDAToolkit 12.1 QUIET)
endif()
option(SKEPU_ENABLE_CUDA "Build the CUDA back end" ${CUDAToolkit_FOUND})
if(SKEPU_ENABLE_CUDA AND NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "SKEPU_ENABLE_CUDA is on, but no CUDA Toolkit 12.1 or later was found. Put "
                      "nvcc on the PATH, set CUDAToolkit_ROOT, or pass -DSKEPU_ENABLE_CUDA=OFF.")
endif()

# Only on request, since every program would then need that one MPI to be installed.
option(SKEPU_ENABLE_MPI "Split calls over the ranks of an MPI job" OFF)
if(SKEPU_ENABLE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
  if(NOT MPI_CXX_FOUND)
    message(FATAL_ERROR "SKEPU_ENABLE_MPI is on, but no MPI 3 was found. Install one (openmpi-bin and "
                        "libopenmpi-dev on Debian and Ubuntu), load its module, or set MPI_HOME.")
  endif()
endif()

if(SKEPU_ENABLE_OPENMP)
  message(STATUS "skepu: OpenMP back end: on (OpenMP ${OpenMP_CXX_VERSION})")
else()
  message(STATUS "skepu: OpenMP back end: off")
endif()
if(SKEPU_ENABLE_CUDA)
  message(STATUS "skepu: CUDA back end: on (toolkit ${CUDAToolkit_VERSION})")
else()
  message(STATUS "skepu: CUDA back end: off")
endif()
if(SKEPU_ENABLE_MPI)
  message(STATUS "skepu: MPI: on (MPI ${MPI_CXX_VERSION})")
else()
  message(STATUS "skepu: MPI: off")
endif()
