// Where this process stands among those of a program. There is no MPI back end, so it is alone.
#pragma once

#include <cstddef>

namespace skepu::cluster {

inline std::size_t mpi_rank() { return 0; }
inline std::size_t mpi_size() { return 1; }
inline void barrier() {}

}  // namespace skepu::cluster
