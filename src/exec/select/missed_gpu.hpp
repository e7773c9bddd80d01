// Telling the user of a function that would gain much from a GPU, but cannot run on one.
#pragma once

#include "exec/select/automatic.hpp"

namespace skepu::detail {

/// For a call of such a function that has just taken `time` on the host. Once a GPU would have
/// saved its place in the source a second, this logs a warning, if there is a GPU.
void noteMissedGpu(const AutoRequest& request, Site& site, Learned& learned, const Load& load,
                   double time);

}  // namespace skepu::detail
