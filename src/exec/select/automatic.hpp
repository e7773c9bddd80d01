// `Auto`: gathering what `tune/decide.hpp` needs to know of a call, and acting on its decision.
#pragma once

#include "exec/call/record.hpp"
#include "exec/select/choose.hpp"

namespace skepu::detail {

/// `model` is null for a skeleton that was not tuned for this form.
Choice chooseByCost(const Call& call, Form form, const BackendSpec& spec, const Model* model,
                    Rationale rationale);

/// What `Auto` may use for the call. Looks for devices only if the function could run on them.
Limits limitsOf(const Call& call, const BackendSpec& spec);

}  // namespace skepu::detail
