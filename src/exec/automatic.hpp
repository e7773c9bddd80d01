// `Auto`: gathering what `tune/decide.hpp` needs to know of a call, and acting on its decision.
#pragma once

#include "exec/choose.hpp"
#include "exec/record.hpp"

namespace skepu::detail {

/// `model` is null for a skeleton that was not tuned for this form.
Choice weigh(const Call& call, Form form, const BackendSpec& spec, const Model* model,
             Grounds grounds);

/// What `Auto` may use for the call. Looks for devices only if the function could run on them.
Limits limitsOf(const Call& call, const BackendSpec& spec);

}  // namespace skepu::detail
