#include "exec/plain_file.hpp"

#include <functional>

namespace support {

void negateInPlainFile(const skepu::BackendSpec& spec, skepu::Vector<int>& v) {
  skepu::Map(std::negate<int>()).setBackend(spec)(v, v);
}

skepu::BackendSpec specOfPlainFile() { return {}; }

}  // namespace support
