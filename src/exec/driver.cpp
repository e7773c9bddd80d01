#include "exec/driver.hpp"

#include "cluster/collective.hpp"

namespace skepu::detail {
namespace {

/// The pattern for `driveUndivided`: a call of one task. No rank writes until all have allocated
/// their scratch memory.
class UndividedCall final : public Pattern {
 public:
  explicit UndividedCall(UndividedTask function) : compute_(function) { needsScratch = true; }

  void compute(const Call& call, const Task& task) override {
    compute_(task, [&] {
      if (call.isShared()) call.rankPartition.collective->agree();
      hasBegunWriting = true;
    });
  }

  bool hasBegunWriting = false;

 private:
  UndividedTask compute_;
};

}  // namespace

bool drive(const Call& call, ComputeTask compute) {
  EachTask pattern(compute);
  return runCall(call, pattern) != Ran::No;
}

void driveUndivided(Call call, UndividedTask compute) {
  UndividedCall pattern(compute);
  call.hasBegunWriting = &pattern.hasBegunWriting;
  runCall(call, pattern);
}

}  // namespace skepu::detail
