#include "skepu/patterns/scan.hpp"

#include "exec/combine/subtrees.hpp"
#include "exec/driver.hpp"

namespace skepu::detail {
namespace {

/// The pattern for `driveScan`. A single task scans in one pass. Several tasks are first folded,
/// which gives the prefix before each.
class ScanPattern final : public Pattern {
 public:
  ScanPattern(const Call& call, const Combiner& combiner, FoldTask fold, ScanTask scan)
      : combiner_(combiner), fold_(fold), scan_(scan) {
    hasDirectPath = ranksOf(call) == 1;
  }

  void compute(const Call& call, const Task& task) override { scan_(task, {0, call.iterations}); }

  void schedule(const Call& call, const Choice& choice) override {
    Execution execution(call, choice);
    if (execution.isOneTask()) {
      return execution.run([&](const Task& task, std::size_t) { compute(call, task); });
    }
    Subtrees(execution, call, combiner_.valueSize).scanEach(combiner_, fold_, scan_);
  }

 private:
  const Combiner& combiner_;
  FoldTask fold_;
  ScanTask scan_;
};

}  // namespace

void driveScan(const Call& call, const Combiner& combiner, FoldTask fold, ScanTask scan) {
  ScanPattern pattern(call, combiner, fold, scan);
  runCall(call, pattern);
}

}  // namespace skepu::detail
