// `Auto`: gathering what the pure functions of `tune/` need to know of a call, acting on their
// decision, and timing the call.
#pragma once

#include "exec/call/load.hpp"
#include "exec/call/record.hpp"
#include "exec/select/choose.hpp"
#include "tune/experience.hpp"

namespace skepu::detail {

/// A call whose back end is left to `Auto`.
struct AutoRequest {
  const Call& call;
  Form form;
  const BackendSpec& spec;  ///< For the threads and devices that it may use.
  const Model* tuned;       ///< Null unless the skeleton was tuned for this form.
  Rationale rationale;
};

/// As `chooseAndRun`.
void runAutomatically(const AutoRequest& request, Agreement* agreement,
                      FunctionRef<void(Choice&)> run);

/// Null before the first such call under `Auto`.
[[gnu::always_inline]] inline Learned* learnedIfAny(const Call& call, Form form) {
  const Experience* experience = call.settings.experience.get();
  return experience != nullptr ? experience->find({form, call.expressions}) : nullptr;
}

/// Whether such calls have proved too short to run anywhere but on one core, and the host has the
/// data.
[[gnu::always_inline]] inline bool isKnownToBeQuick(const Call& call, Form form) {
  const Learned* learned = learnedIfAny(call, form);
  return learned != nullptr && learned->vouchesFor(workOf(call), call.integers) &&
         !call.holdsDevicePointer && isOpenToHost(call);
}

}  // namespace skepu::detail
