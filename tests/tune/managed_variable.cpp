// A function could change a managed variable, so no call of a program that has one may start over.
#include "skepu/bind/addresses.hpp"

#ifdef __CUDACC__
__managed__ int shared;
#endif

int main() {
  return skepu::detail::startOverIfSafe() == skepu::detail::Remedy::MoreThreads ? 0 : 1;
}
