#pragma once

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "exec/execution.hpp"
#include "skepu/host/prefixes.hpp"

namespace skepu::detail {

/// The folds of the largest subtrees of a call's shares, in the order of their steps.
class Subtrees {
 public:
  /// What has a value: each of those subtrees, or, for a call that only counts, each share.
  enum class Unit { Subtree, Share };

  Subtrees(Execution& execution, const Call& call, std::size_t valueSize,
           Unit unit = Unit::Subtree);
  Subtrees(const Subtrees&) = delete;
  Subtrees& operator=(const Subtrees&) = delete;
  ~Subtrees();

  FoldSlots slotsFor(const Share& share, std::size_t part) const {
    return slotsAt(part, startingAt(share.lo));
  }

  /// Runs the call by `fold`, and waits for the values.
  void collect(FunctionRef<void(const Share&, const FoldSlots&)> fold);
  /// Waits for the devices' values.
  void receive();
  /// Then returns where the fold of all lies, which uses them up.
  void* merge(const Combiner& combiner);

  // The two passes of a scan.

  /// Folds the shares, and receives the values.
  void survey(FunctionRef<void(const Share&, const FoldSlots&)> fold);
  /// Turns the values into prefixes, and scans each subtree. `before` is the prefix at the first
  /// step, up to which `prefixes` has been advanced; null if that is step 0.
  void scanEach(host::Prefixes& prefixes, const void* before,
                FunctionRef<void(const Share&, const ScanBlock&)> scan);

  std::size_t size() const { return begins_.size() - 1; }
  std::size_t startingAt(std::size_t step) const;
  std::size_t begin(std::size_t subtree) const { return begins_[subtree]; }
  std::size_t length(std::size_t subtree) const { return begins_[subtree + 1] - begins_[subtree]; }
  std::byte* value(std::size_t subtree) const { return values_ + subtree * valueSize_; }

 private:
  struct OfPart {
    std::size_t first, last;  // Its subtrees.
    Mailbox mailbox;
  };

  bool isEmulated(std::size_t part) const;
  FoldSlots slotsAt(std::size_t part, std::size_t subtree) const;
  /// Consumes the subtrees that make up `steps`.
  void* merge(std::size_t& next, std::size_t steps, const Combiner& combiner);

  Execution& execution_;
  std::size_t steps_, valueSize_;
  std::pmr::vector<std::size_t> begins_{&execution_.memory()};  // And then the end of the last.
  std::pmr::vector<OfPart> ofParts_{&execution_.memory()};
  std::byte* values_ = nullptr;
  std::size_t received_ = 0;  // Parts.
};

}  // namespace skepu::detail
