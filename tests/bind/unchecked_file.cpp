#undef SKEPU_CHECKED

#include "bind/mixed_checking.hpp"

namespace support {

int elementUnchecked(const skepu::BackendSpec& spec, int i, const skepu::Vector<int>& table,
                     std::ptrdiff_t start) {
  const skepu::Vector<int> in{i};
  skepu::Vector<int> out(1);
  return skepu::Map(ElementAt()).setBackend(spec)(out, in, table.begin() + start).read()[0];
}

int evaluationsUnchecked() {
  int count = 0;
  SKEPU_CHECK(++count < 0);  // NOLINT(bugprone-sizeof-expression)
  return count;
}

}  // namespace support
