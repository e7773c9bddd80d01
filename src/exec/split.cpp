#include "exec/split.hpp"

#include <utility>

#include "exec/footprint.hpp"

namespace skepu::detail {
namespace {

constinit thread_local const ForcedSplit* forced = nullptr;

/// Whether the steps before `step` and those from it on write disjoint intervals, so that two
/// places can each own theirs.
bool canCut(const Call& call, std::size_t step) {
  for (const Operand& a : call.operands) {
    for (const Operand& b : call.operands) {
      if (a.writes && b.writes && a.buffer == b.buffer &&
          !overlap(touched(a.footprint, 0, step), touched(b.footprint, step, call.steps)).empty()) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

void split(const Call& call, const Choice& choice, std::pmr::vector<Part>& parts) {
  parts.push_back({0, call.steps, choice.device});
  if (forced == nullptr) return;
  for (const ForcedSplit::Cut& cut : forced->cuts()) {
    if (cut.step == parts.back().lo) {
      parts.back().place = cut.place;
    } else if (cut.step > parts.back().lo && cut.step < call.steps && canCut(call, cut.step)) {
      parts.back().hi = cut.step;
      parts.push_back({cut.step, call.steps, cut.place});
    }
  }
}

ForcedSplit::ForcedSplit(std::vector<Cut> cuts) : cuts_(std::move(cuts)), outer_(forced) {
  forced = this;
}

ForcedSplit::~ForcedSplit() { forced = outer_; }

const ForcedSplit* ForcedSplit::current() { return forced; }

}  // namespace skepu::detail
