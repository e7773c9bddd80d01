// The partial results of this process's tasks, collected on the host.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <vector>

#include "cluster/status_exchange.hpp"
#include "exec/combine/partial_folds.hpp"
#include "exec/schedule/execution.hpp"
#include "skepu/core/scan_order.hpp"

namespace skepu::detail {

/// A value for each of the largest subtrees that the tasks of an Execution cover, in the order of
/// their iterations. It gives each task the slots for its values, and receives them from devices.
class Subtrees {
 public:
  using Add = FunctionRef<void(std::size_t begin, std::size_t length)>;
  /// Calls `add` on the ranges of a task that are to have a value, in order.
  using Choose = FunctionRef<void(Interval task, Add add)>;
  /// One value for each task.
  static constexpr auto kWholeTasks = [](Interval task, Add add) { add(task.begin, task.size()); };
  /// The slots of a task's values, from that of the range which begins at `iteration` on.
  using SlotsFrom = FunctionRef<FoldSlots(std::size_t iteration)>;

  Subtrees(Execution& execution, const Call& call, std::size_t valueSize);
  /// The same for other ranges than the subtrees of a fold of the whole call.
  Subtrees(Execution& execution, const Call& call, std::size_t valueSize, Choose choose);
  Subtrees(const Subtrees&) = delete;
  Subtrees& operator=(const Subtrees&) = delete;
  ~Subtrees();

  /// Runs the call by `fold`, and waits for the values.
  void collect(FoldTask fold);
  /// The same, but once a value is final, the later chunks of an out-of-core call are left out, and
  /// get that value.
  void collectUntil(FoldTask fold, bool (*isFinal)(const void* value));
  /// The same as `collect` for an earlier pass, which only reads.
  void survey(FunctionRef<void(const Task&, SlotsFrom)> compute);
  /// Runs the call in two passes. The first has `fold` compute the values, which give the prefix
  /// before each subtree, also over ranks. The second has `scan` compute each subtree by itself.
  void scanEach(const Combiner& combiner, FoldTask fold, ScanTask scan);

  /// Adds the values to a list of `partials`.
  template <class ByteVector>
  void addTo(ByteVector& list, const PartialFolds& partials) const {
    for (std::size_t i = 0; i < size(); ++i) partials.add(list, {begin(i), length(i)}, value(i));
  }

  std::size_t size() const { return ranges_.size(); }
  std::size_t begin(std::size_t subtree) const { return ranges_[subtree].begin; }
  std::size_t length(std::size_t subtree) const { return ranges_[subtree].size(); }
  std::byte* value(std::size_t subtree) const { return values_ + subtree * valueSize_; }

 private:
  /// The subtrees of one partition, and the mailbox in which a GPU leaves their values.
  struct OfPartition {
    std::size_t first, last;  // Its subtrees.
    Mailbox mailbox;
    std::size_t awaited = first, launched = last;  // The values between these are yet to arrive.
  };

  std::size_t startingAt(std::size_t iteration) const;
  bool isEmulated(std::size_t partition) const;
  FoldSlots slotsAt(std::size_t partition, std::size_t subtree) const;
  void receiveFrom(std::size_t partition);
  void receive();

  Execution& execution_;
  const Call& call_;
  std::size_t valueSize_;
  std::pmr::vector<Interval> ranges_{&execution_.memory()};
  std::pmr::vector<OfPartition> ofPartitions_{&execution_.memory()};
  std::byte* values_ = nullptr;
  std::size_t received_ = 0;  // The number of partitions whose values have arrived.
};

/// An empty list for the subtrees that this rank sends, with the capacity that earlier calls
/// needed.
Bytes& subtreesToSend();

}  // namespace skepu::detail
