// Carrying an exception from one rank to the others.
#pragma once

#include <cstddef>
#include <span>

#include "cluster/status_exchange.hpp"

namespace skepu::detail {

/// In a handler: keeps the exception as this rank's own, and describes it in `bytes`.
void keepFailure(Bytes& bytes) noexcept;

/// Throws the exception that `rank` has described in `bytes`. If this rank has kept a matching one,
/// it rethrows that. Otherwise it throws the same type if that is the library's or a standard one,
/// or else the nearest such base.
[[noreturn]] void throwFailureOf(std::size_t rank, std::span<const std::byte> bytes);

}  // namespace skepu::detail
