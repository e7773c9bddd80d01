// Gathering containers on rank 0, and broadcasting what it wrote. Unless `isCollective()`, these do
// nothing.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/containers/dense.hpp"
#include "skepu/containers/traits.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu::detail {

/// Gathers a dense container on rank 0; every rank already has all of a sparse matrix. If a
/// writable container wraps the caller's array, all ranks gather it: rank 0 may release the array
/// while it works alone, and the others could not fetch the elements then.
template <class C>
void gatherToFirstRank(C& container) {
  if constexpr (!Sparse<C>) {
    const Buffer& buffer = Internals::buffer(container);
    if (!std::is_const_v<C> && buffer.isBorrowed()) std::as_const(container).flush();
    buffer.gatherToFirstRank();
  }
}

/// Calls `preferFirstRank`. Throws Error on all ranks if only some of them wrap an array.
void adoptFirstRanksElements(const char* what, Buffer& buffer);

/// Gives the container rank 0's shape. A dense one's elements stay there until a rank needs them.
template <class C>
void broadcastFromFirstRank(const char* what, C& container) {
  if (!isCollective()) return;
  if constexpr (Sparse<C>) {
    Internals::forEachMember(container, [&]<class Member>(Member& member) {
      if constexpr (AnyContainer<Member>) {
        broadcastFromFirstRank(what, member);
        member.flush();
      } else {
        takeFromFirstRank(what, &member, sizeof(Member));
      }
    });
    container.invalidateDeviceData();
  } else {
    auto extents = container.size_info();
    takeFromFirstRank(what, &extents, sizeof(extents));
    const auto reshape = [&](auto... n) {
      const auto unused = placeholder<typename C::value_type>();
      if ((n * ...) != container.size()) container.resize(0 * n..., unused.item[0]);
      container.resize(n..., unused.item[0]);
    };
    if (extents != container.size_info()) std::apply(reshape, extents);
    // A tensor may have been listed as a Vector, or resized as one, which hides its own shape.
    if constexpr (kRank<C> != 2) {
      if (auto* shape = Internals::tensorShape(container)) {
        takeFromFirstRank(what, shape, sizeof(*shape));
      }
    }
    adoptFirstRanksElements(what, Internals::buffer(container));
  }
}

}  // namespace skepu::detail
