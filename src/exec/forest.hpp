#pragma once

#include <cstddef>
#include <span>

#include "cluster/roll_call.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

/// Neighbouring subtrees of a fold, as bytes that can go from rank to rank. Only siblings are ever
/// combined, so however the ranks are grouped, the result has the same bits. The subtrees of any
/// range come down to at most 2 log2 n.
class Forest {
 public:
  struct Subtree {
    std::size_t begin, length;
  };

  Forest(const Combiner& combiner, std::size_t steps)
      : combiner_(combiner), steps_(steps), room_(2 * combiner.valueSize) {}

  /// Aligned room for a value that is to be added.
  void* room() const { return room_.data(); }
  /// Adds the subtree that comes after all those in `trees`.
  void add(Bytes& trees, Subtree tree, const void* value) const;
  /// As a Join.
  void operator()(Bytes& left, std::span<const std::byte> right) const;

  /// Calls `visit(subtree, value)` on each. The value is aligned, and lasts for that call.
  void forEach(std::span<const std::byte> trees, FunctionRef<void(Subtree, void*)> visit) const;

 private:
  std::size_t recordSize() const { return sizeof(Subtree) + combiner_.valueSize; }

  Combiner combiner_;
  std::size_t steps_;
  HostScratch room_;  // For two values.
};

}  // namespace skepu::detail
