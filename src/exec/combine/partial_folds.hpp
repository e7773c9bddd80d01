// Merging the folds of neighbouring subtrees.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

/// Keeps a list of neighbouring subtrees of one fold, with their values, in any vector of bytes, so
/// that the list can go from rank to rank. Only siblings are ever combined. The result therefore
/// has the same bits however tasks and ranks are grouped, and a list never exceeds 2 log2 n
/// subtrees.
class PartialFolds {
 public:
  /// The iterations [begin, begin + length), which form one node of the fold's tree.
  struct Subtree {
    std::size_t begin, length;
  };

  PartialFolds(const Combiner& combiner, std::size_t iterations)
      : combiner_(combiner), iterations_(iterations), values_(2 * combiner.valueSize) {}

  /// Aligned storage for a value that is about to be added.
  void* scratch() const { return values_.data(); }
  std::size_t bytesPerSubtree() const { return sizeof(Subtree) + combiner_.valueSize; }

  /// Adds the subtree that comes after all those in `list`.
  template <class ByteVector>
  void add(ByteVector& list, Subtree tree, const void* value) const {
    const std::size_t kept = mergeWithSiblings(list, tree, value);
    list.resize(kept + bytesPerSubtree());
    std::memcpy(&list[kept], &tree, sizeof(tree));
    std::memcpy(&list[kept + sizeof(tree)], merged(), combiner_.valueSize);
  }

  /// Adds all subtrees of `right`, which come after those of `left`.
  template <class ByteVector>
  void join(ByteVector& left, std::span<const std::byte> right) const {
    forEach(right, [&](Subtree tree, const void* value) { add(left, tree, value); });
  }

  /// Calls `visit(subtree, value)` on each. The value is aligned, and lasts for that call.
  void forEach(std::span<const std::byte> list, FunctionRef<void(Subtree, void*)> visit) const;

  /// Copies the value of a list that covers all iterations, and so has come down to one subtree.
  void copyTotal(std::span<const std::byte> list, void* to) const {
    std::memcpy(to, &list[sizeof(Subtree)], combiner_.valueSize);
  }

 private:
  std::byte* merged() const { return values_.data() + combiner_.valueSize; }
  /// Grows `tree` over the subtrees at the end of `list` that complete it, and leaves its value at
  /// `merged()`. Returns the bytes of the list before those.
  std::size_t mergeWithSiblings(std::span<const std::byte> list, Subtree& tree,
                                const void* value) const;

  Combiner combiner_;
  std::size_t iterations_;
  HostScratch values_;  // Two values: `scratch()` and `merged()`.
};

}  // namespace skepu::detail
