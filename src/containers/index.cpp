#include "skepu/containers/index.hpp"

#include <ostream>

namespace skepu {

std::ostream& operator<<(std::ostream& os, const Index1D& index) {
  return os << "Index1D(" << index.i << ')';
}

std::ostream& operator<<(std::ostream& os, const Index2D& index) {
  return os << "Index2D(" << index.row << ", " << index.col << ')';
}

std::ostream& operator<<(std::ostream& os, const Index3D& index) {
  return os << "Index3D(" << index.i << ", " << index.j << ", " << index.k << ')';
}

std::ostream& operator<<(std::ostream& os, const Index4D& index) {
  return os << "Index4D(" << index.i << ", " << index.j << ", " << index.k << ", " << index.l
            << ')';
}

}  // namespace skepu
