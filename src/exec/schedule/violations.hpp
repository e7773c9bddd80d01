// Reporting the failed bounds checks of a call under SKEPU_CHECKED.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "skepu/exec/call/task.hpp"
#include "skepu/runtime/violation.hpp"

namespace skepu::detail {

/// Finds the failed check with the lowest iteration among the tasks of a call under SKEPU_CHECKED.
class Violations {
 public:
  explicit Violations(const Call& call) : call_(call) {}

  /// Has `compute` compute the task, and waits for it.
  void watch(const Task& task, FunctionRef<void()> compute);
  /// Throws ShapeError if a check has failed.
  void throwLowest() const;

 private:
  void note(const Violation& violation, const Task& task);

  const Call& call_;
  std::size_t lowestIteration_ = SIZE_MAX;
  std::string message_;
};

}  // namespace skepu::detail
