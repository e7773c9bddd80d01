// The runs of equal keys that go on from one task into the next.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "exec/combine/subtrees.hpp"
#include "exec/driver.hpp"

namespace skepu::detail {

/// A primitive takes its task's first iteration for the head of a run. That is wrong for a *split
/// run*, one that lies in several tasks, perhaps of several ranks. This finds those, and folds
/// their subtrees, which count from the run's head. No task needs another's elements, however long
/// a run.
class SplitRuns {
 public:
  /// Surveys the call's tasks, with the other ranks if there are any. It does nothing if the call
  /// is one task.
  SplitRuns(Execution& execution, const Call& call, const KeyRuns& runs);

  /// Whether the task that begins at `lo` begins inside a run.
  bool goesOnAt(std::size_t lo) const;
  /// The fold of the split run that begins in the task; empty if there is none. For calls with
  /// folds.
  Bytes totalFrom(Interval task) const;

  /// Turns the subtrees' folds into prefixes, for `scan`.
  void findPrefixes();
  /// Has the task's parts of split runs scanned by `scanBlock`, and the rest by `scanWhole`.
  void scan(const Task& task, ComputeTask scanWhole, ScanTask scanBlock) const;

 private:
  /// A subtree of a split run.
  struct Part {
    ScanBlock block;
    std::size_t run;
  };

  void findRuns(Execution& execution, const Call& call);
  void foldRuns(Execution& execution, const Call& call);
  /// The runs that have iterations in `task`.
  std::span<const Interval> runsIn(Interval task) const;
  std::byte* valueOf(const Part& part) const;

  const KeyRuns& keyRuns_;
  std::vector<Interval> runs_;
  std::vector<Part> parts_;              // Of all ranks, in order.
  std::optional<HostTemporary> values_;  // One for each part.
};

}  // namespace skepu::detail
