#include "skepu/exec/call/settings.hpp"

#include <utility>

#include "exec/call/record.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "tune/plan_state.hpp"

namespace skepu::detail {

OwnedPlan& OwnedPlan::operator=(const OwnedPlan& other) {
  if (this == &other) return *this;
  ExecPlan* copy = other.plan_ != nullptr ? new ExecPlan(*other.plan_) : nullptr;
  delete std::exchange(plan_, copy);
  return *this;
}

void OwnedPlan::reset(ExecPlan* plan) {
  if (plan != plan_) delete std::exchange(plan_, plan);
  if (plan_ != nullptr) PlanState::of(*plan_).dropModelsIfEdited();
}

void OwnedPlan::supersede(ExecPlan* plan) const {
  delete std::exchange(superseded_, plan_);
  __atomic_store_n(&plan_, plan, __ATOMIC_RELEASE);
}

const BackendSpec& Settings::specFor(std::size_t size) const {
  return hasOwnSpec || plan.get() == nullptr || plan.get()->empty() ? spec()
                                                                    : plan.get()->find(size);
}

BackendSpec Settings::lastBackend() const {
  const CallRecord record(*this);
  if (!record.hasOutcome()) {
    throw Error(
        "skepu: lastBackend() has nothing to report, since this skeleton has not run yet. Call the "
        "skeleton first, or ask selectBackend().");
  }
  const Rationale rationale = record.rationale();
  const bool followedPlan = rationale.origin == Origin::Plan && rationale.reason == Reason::Asked;
  return specAsUsed(followedPlan ? specFor(record.size()) : spec(), record.outcome().usage);
}

std::uint64_t Settings::reserveDraws(std::uint64_t draws) const {
  return prng.reserve(interceptor != nullptr ? 0 : draws);
}

std::string Settings::title() const {
  return concat("skepu::", skeleton, label.empty() ? "" : ' ' + quote(label));
}

std::string Settings::name() const { return callNameOf(*this).text(); }

}  // namespace skepu::detail
