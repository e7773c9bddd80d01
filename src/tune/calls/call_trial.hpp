// CallTrial: a skeleton's call as a Trial that the tuner can time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "exec/schedule/pattern.hpp"
#include "memory/interval_set.hpp"
#include "tune/trial.hpp"

namespace skepu::detail {

/// What trials of up to `size` use of an operand.
Interval sampledPartOf(const Operand& operand, Form form, std::size_t size);

/// The first iterations of a real call, on copies of what they touch. Each output has a container
/// to itself, so that a call in place reads the same values however often it is repeated.
class CallTrial final : public Trial {
 public:
  /// `onPrepare` is called for each new option and size.
  CallTrial(const Call& call, Pattern& pattern,
            FunctionRef<void(const Option&, std::size_t)> onPrepare,
            std::size_t mostSize = SIZE_MAX);

  std::size_t largest() const override { return largest_; }
  Load loadAt(std::size_t size) const override;
  bool prepare(const Option& option, std::size_t size) override;
  void run() override { runHere(call_, choice_, pattern_); }
  bool usesUpItsData() const override;
  void setSpeeds(std::span<const float> speeds) override;
  std::vector<std::size_t> iterationsByDevice() const override;

 private:
  /// The trial's copy of an operand, and the elements that have been filled in.
  struct Copy {
    Buffer buffer;
    Interval filled = {};
  };

  using CopyList = std::vector<std::shared_ptr<Copy>>;  // One for each operand.

  /// The real call cut down to `size`, with `operands` as its own.
  Call shrunk(std::size_t size, std::vector<Operand>& operands) const;
  CopyList copiesFor(std::size_t size) const;
  void fill(std::size_t operand);
  bool fitsDevices() const;

  const Call& real_;
  Form form_;
  Pattern& pattern_;
  FunctionRef<void(const Option&, std::size_t)> onPrepare_;
  Settings settings_;  // So that the skeleton's record of its last call stays as it is.
  std::size_t largest_;
  CopyList largeCopies_;  // Which all large samples share.
  CopyList copies_;       // Those in use.
  std::vector<float> speeds_;
  std::vector<Operand> operands_;
  Call call_;
  Choice choice_{};
  std::optional<std::pair<Option, std::size_t>> prepared_;
};

}  // namespace skepu::detail
