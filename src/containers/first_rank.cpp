#include "skepu/containers/first_rank.hpp"

#include "memory/borrowed.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

void adoptFirstRanksElements(const char* what, Buffer& buffer) {
  bool isBorrowed = buffer.isBorrowed();
  takeFromFirstRank(what, &isBorrowed, sizeof(isBorrowed));
  buffer.preferFirstRank();
  const bool isWrapped = buffer.header()->wrapped != nullptr;
  constexpr double kWrapped = 1, kBorrowedOnSome = 2;
  const double found = largestOnAnyRank(what, isBorrowed != buffer.isBorrowed() ? kBorrowedOnSome
                                              : isWrapped                       ? kWrapped
                                                                                : 0);
  if (found != kBorrowedOnSome) {
    if (buffer.size() == 0) return;
    // The body may have given an array to a container on rank 0 alone.
    if (found == kWrapped) BufferState::of(buffer).lock()->noteWrappedOnSomeRank();
    return returnToProgram(BufferState::of(buffer));
  }
  buffer.gathered(
      HostAccess::Read);  // So that all ranks agree whether its destructor is collective.
  throw Error(concat(what,
                     ": a written container wraps an array on some ranks only, since the body runs "
                     "on rank 0 alone. Wrap the array, or let go of it, outside the body."));
}

}  // namespace skepu::detail
