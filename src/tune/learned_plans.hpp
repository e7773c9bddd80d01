// Carrying what `Auto` has learned to the next run, as plans in the file SKEPU_PLANS. A file that
// cannot be read or written is no reason to stop the program, so these only log a warning.
#pragma once

#include <optional>
#include <string>

#include "skepu/core/function_ref.hpp"
#include "tune/learned.hpp"

namespace skepu::detail {

std::string learnedKeyOf(const std::string& name, const char* type, CallKind kind);

/// From the file as it was at the first call. It does not start CUDA.
std::optional<Model> findLearnedModel(const std::string& key, Form form);

/// `forEach` calls its argument with each Learned, and the name of its skeleton. Does nothing on
/// other ranks than the first, or in a forked child.
void storeLearnedPlans(
    FunctionRef<void(FunctionRef<void(const std::string&, const Learned&)>)> forEach) noexcept;

}  // namespace skepu::detail
