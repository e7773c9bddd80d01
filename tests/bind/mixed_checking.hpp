// What a file with SKEPU_CHECKED and one without have in common.
#pragma once

#include "skepu/skepu.hpp"

namespace support {

struct ElementAt {
  SKEPU_FUNCTION int operator()(int i, const skepu::Vec<int>& table) const {
    return table(static_cast<std::size_t>(i));
  }
};

/// `ElementAt` of `i` in the table's elements from `start` on, in a file without the checks.
int elementUnchecked(const skepu::BackendSpec& spec, int i, const skepu::Vector<int>& table,
                     std::ptrdiff_t start);
/// How often that file evaluates the condition of a SKEPU_CHECK.
int evaluationsUnchecked();

}  // namespace support
