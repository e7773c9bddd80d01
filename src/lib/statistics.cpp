#include "skepu/lib/statistics.hpp"

#include "runtime/text.hpp"

namespace skepu::detail {

void throwNoElements(const char* function, std::size_t count, std::size_t least) {
  throw ShapeError(concat("skepu::", function, ": the input has ", counted(count, "element"),
                          ". Pass one with at least ", least, '.'));
}

}  // namespace skepu::detail
