#include "skepu/containers/first_rank.hpp"

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

void adoptFirstRanksElements(const char* what, Buffer& buffer) {
  bool isBorrowed = buffer.isBorrowed();
  takeFromFirstRank(what, &isBorrowed, sizeof(isBorrowed));
  buffer.preferFirstRank();
  if (largestOnAnyRank(what, isBorrowed != buffer.isBorrowed() ? 1 : 0) == 0) return;
  buffer.gathered(HostAccess::Read);  // So that its end is not collective on some ranks only.
  throw Error(concat(what,
                     ": a written container wraps an array on some ranks only, since the body runs "
                     "on rank 0 alone. Wrap the array, or let go of it, outside the body."));
}

}  // namespace skepu::detail
