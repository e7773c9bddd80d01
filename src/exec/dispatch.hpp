// The one way into the execution layer.
#pragma once

#include "exec/choose.hpp"

namespace skepu::detail {

/// Chooses a back end, and has `run(call, choice)` carry the call out.
template <class Run>
void dispatch(const Call& call, const Run& run) {
  run(call, choose(call));
}

}  // namespace skepu::detail
