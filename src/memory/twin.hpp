// Twin: a temporary buffer of the size of another.
#pragma once

#include "memory/interval_set.hpp"
#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

/// At first it has no values. Large host storage is kept with the original for its next twin, whose
/// pages would otherwise have to be cleared again.
class Twin {
 public:
  /// `original` must not be empty, and must outlive this.
  explicit Twin(const Buffer& original);
  Twin(const Twin&) = delete;
  Twin& operator=(const Twin&) = delete;
  ~Twin();

  /// Copies `range` of the original, where it lies, into a twin that has no values yet.
  void copyValues(Interval range);
  /// Gives `original` the twin's values, with no copy unless the program has pointers into it. The
  /// twin may then only be destroyed. All ranks call this together.
  void moveValuesTo(Buffer& original);

  Buffer buffer;

 private:
  const Buffer& original_;
};

}  // namespace skepu::detail
