// Choosing the back end of a call.
#pragma once

#include "runtime/device.hpp"
#include "skepu/exec/call.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

struct Choice {
  Backend::Type type;        ///< Never Auto.
  Team team;                 ///< For steps on the host.
  Device* device = nullptr;  ///< Null for the host.
  bool isAutomatic = false;  ///< Whether the host will do if the device has no room.
};

/// Throws BackendError if the call demands a back end that it cannot have.
Choice choose(const Call& call);

/// What `Auto` takes among the host's back ends.
Choice chooseOnHost(const Call& call, const BackendSpec& spec);

}  // namespace skepu::detail
