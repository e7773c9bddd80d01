#include "skepu/tune/plan.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "tune/plan_state.hpp"

namespace skepu {
namespace detail {
namespace {

using Range = PlanState::Range;

/// The quickest option for every size, to within about 6 %.
std::list<Range> rangesOf(const Model& model) {
  constexpr std::size_t kLargest = std::size_t{1} << 40;
  std::list<Range> ranges;
  const Model::Timed* last = nullptr;
  for (std::size_t size = 0; size < kLargest; size += size / 16 + 1) {
    const Model::Timed& quickest = model.quickest(static_cast<double>(size) * model.workPerSize);
    if (&quickest == std::exchange(last, &quickest)) continue;
    if (!ranges.empty()) ranges.back().hi = size - 1;
    ranges.push_back({size, SIZE_MAX, specOf(quickest.option)});
  }
  return ranges;
}

auto containing(std::size_t size) {
  return [size](const Range& range) { return range.lo <= size && size <= range.hi; };
}

}  // namespace

BackendSpec specOf(const Option& option) {
  BackendSpec spec(option.type());
  if (option.cpuFraction != 0) spec.setCPUThreads(option.threads);
  if (option.devices != 0) spec.setDevices(option.devices);
  if (option.type() == Backend::Type::Hybrid) spec.setCPUPartitionRatio(option.cpuFraction);
  return spec;
}

void PlanState::adopt(const Model& model) {
  const auto same = std::ranges::find(models, model.form, &Model::form);
  (same != models.end() ? *same : models.emplace_back()) = model;
  ranges = rangesOfModels = rangesOf(models.front());
  isCalibrated = true;
}

void PlanState::dropModelsIfEdited() {
  if (ranges != rangesOfModels) models.clear();
}

}  // namespace detail

ExecPlan::ExecPlan() : state_(new detail::PlanState) {}

ExecPlan::ExecPlan(const ExecPlan& other) : state_(new detail::PlanState(*other.state_)) {}

ExecPlan& ExecPlan::operator=(const ExecPlan& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

ExecPlan::~ExecPlan() { delete state_; }

void ExecPlan::add(std::size_t lo, std::size_t hi, const BackendSpec& spec) {
  if (lo > hi) {
    throw ShapeError(detail::concat("skepu::ExecPlan::add: the range runs backwards, from ", lo,
                                    " to ", hi, ". Pass the smaller size first."));
  }
  auto& ranges = state_->ranges;
  const auto ends = [](const detail::Range& range) { return std::pair(range.lo, range.hi); };
  const auto position = std::ranges::lower_bound(ranges, std::pair(lo, hi), {}, ends);
  if (position != ranges.end() && ends(*position) == std::pair(lo, hi)) {
    position->spec = spec;
  } else {
    ranges.insert(position, {lo, hi, spec});
  }
  state_->models.clear();
}

void ExecPlan::add(std::size_t lo, std::size_t hi, Backend::Type type, std::size_t cpuThreads) {
  add(lo, hi, BackendSpec(type).setCPUThreads(cpuThreads));
}

void ExecPlan::add(std::size_t lo, std::size_t hi, Backend::Type type, std::size_t gpuBlocks,
                   std::size_t gpuThreads) {
  add(lo, hi, BackendSpec(type).setGPUBlocks(gpuBlocks).setGPUThreads(gpuThreads));
}

void ExecPlan::clear() {
  state_->ranges.clear();
  state_->models.clear();
  state_->speeds.clear();
}

const BackendSpec& ExecPlan::find(std::size_t size) const {
  const auto& ranges = state_->ranges;
  if (ranges.empty()) {
    throw Error(
        detail::concat("skepu::ExecPlan::find: the plan is empty, so it has no spec for the "
                       "size ",
                       size, ". Call add(), or tune the skeleton, first."));
  }
  const auto range = std::ranges::find_if(ranges, detail::containing(size));
  return range != ranges.end() ? range->spec : ranges.back().spec;
}

BackendSpec& ExecPlan::find(std::size_t size) {
  return const_cast<BackendSpec&>(std::as_const(*this).find(size));
}

bool ExecPlan::empty() const { return state_->ranges.empty(); }

bool ExecPlan::isTrainedFor(std::size_t size) const {
  return std::ranges::any_of(state_->ranges, detail::containing(size));
}

bool ExecPlan::isCalibrated() const { return state_->isCalibrated; }

void ExecPlan::setCalibrated() { state_->isCalibrated = true; }

}  // namespace skepu
