// Partial results that are candidates, of which the first in some order are kept.
#include <algorithm>
#include <cstring>

#include "exec/call/layout.hpp"
#include "exec/combine/host_output.hpp"
#include "exec/driver.hpp"
#include "memory/borrowed.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

/// The pattern for `driveBest`. Only `store` changes the outputs.
class Best final : public Pattern {
 public:
  Best(const Call& call, std::size_t wanted, const CandidateOperations& operations)
      : settings_(call.settings), wanted_(wanted), operations_(operations) {
    form = Form::Fold;
    hasDirectPath = false;
    needsScratch = true;
  }

  void compute(const Call&, const Task& task) override {
    if (wanted_ == 0) return;
    std::size_t given = 0;
    operations_.select(task, wanted_, [&](const void* items, std::size_t count) {
      kConcatenate(items_, {static_cast<const std::byte*>(items), count * operations_.itemBytes});
      given += count;
    });
    isNoOrder_ |= given < std::min(wanted_, task.hi - task.lo);
    if (given > wanted_ || items_.size() > given * operations_.itemBytes)
      keepWanted(items_, task.team);
  }

  void schedule(const Call& call, const Choice& choice) override {
    items_.clear();
    Pattern::schedule(call, choice);
    if (isNoOrder_) refuseAsNoOrder(settings_);
    keepWanted(items_, choice.team);
  }

  /// The number wanted follows the items, so that ranks notice if theirs differ.
  Bytes* partialResult() override {
    kConcatenate(items_, std::as_bytes(std::span(&wanted_, 1)));
    return &items_;
  }

  void join(Bytes& left, std::span<const std::byte> right) const override {
    std::size_t wanted[2];
    std::memcpy(wanted, &left[left.size() - sizeof(*wanted)], sizeof(*wanted));
    std::memcpy(wanted + 1, right.last(sizeof(*wanted)).data(), sizeof(*wanted));
    if (wanted[0] != wanted[1]) {
      refuse(settings_, "one rank wants ", counted(wanted[0], "element"), " and another ",
             wanted[1], ". Give argument 1 the same size on every rank.");
    }
    left.resize(left.size() - sizeof(*wanted));
    kConcatenate(left, right.first(right.size() - sizeof(*wanted)));
    keepWanted(left, {});
    kConcatenate(left, right.last(sizeof(*wanted)));
  }

  void store(std::span<const Operand> outputs, bool isOnAllRanks) const {
    const std::size_t size = operations_.itemBytes;
    const HostTemporary aligned(wanted_ * size);
    const auto* items =
        static_cast<const std::byte*>(std::memcpy(aligned.data(), items_.data(), wanted_ * size));
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      overwriteOnHost(*outputs[output].buffer, isOnAllRanks, operations_.fieldOf(items, output),
                      size);
      returnToProgram(stateOf(outputs[output]));
    }
  }

 private:
  void keepWanted(Bytes& items, const Team& team) const {
    if (items.empty()) return;
    const HostTemporary aligned(items.size());
    std::memcpy(aligned.data(), items.data(), items.size());
    operations_.sort(team, aligned.data(), items.size() / operations_.itemBytes);
    items.resize(std::min(items.size(), wanted_ * operations_.itemBytes));
    std::memcpy(items.data(), aligned.data(), items.size());
  }

  const Settings& settings_;
  std::size_t wanted_;
  const CandidateOperations& operations_;
  Bytes items_;
  bool isNoOrder_ = false;
};

}  // namespace

void driveBest(const Call& call, std::span<const Operand> outputs,
               const CandidateOperations& operations) {
  const Operand& first = outputs.front();
  const std::size_t wanted = first.size();
  if (wanted == 0 && call.iterations != 0) refuseEmptyOutput(call, first, call.operands.front());
  if (wanted > call.iterations) {
    refuse(call.settings, nameOf(first), " has ", counted(wanted, "element"), " but there ",
           call.iterations == 1 ? "is" : "are", " only ", counted(call.iterations, "key"),
           ". Give it at most as many.");
  }
  if (outputs.back().size() != wanted) {
    refuse(call.settings, nameOf(first), " has ", counted(wanted, "element"), " but ",
           nameOf(outputs.back()), " has ", outputs.back().size(), ". Give both outputs one size.");
  }
  if (outputs.size() == 2 && first.buffer == outputs.back().buffer) refuseSameOutputs(call);
  Best pattern(call, wanted, operations);
  const Ran ran = runCall(call, pattern);
  if (ran != Ran::No && wanted != 0) pattern.store(outputs, ran != Ran::Alone);
}

}  // namespace skepu::detail
