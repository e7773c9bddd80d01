// Host code that says which containers it reads and writes.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/containers/first_rank.hpp"
#include "skepu/containers/traits.hpp"
#include "skepu/device/trace_scope.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/prng.hpp"

namespace skepu {
namespace detail {

/// The containers of `read(...)`, or of `write(...)` if `Writes`, by reference.
template <bool Writes, class... Containers>
struct Accessed {
  std::tuple<Containers&...> containers;

  template <class Visit>
  void forEach(const Visit& visit) const {
    std::apply([&](auto&... each) { (visit(each), ...); }, containers);
  }
};

template <class Part>
inline constexpr bool kIsReadList = false;
template <class... Containers>
inline constexpr bool kIsReadList<Accessed<false, Containers...>> = true;

template <class Part>
inline constexpr bool kIsWriteList = false;
template <class... Containers>
inline constexpr bool kIsWriteList<Accessed<true, Containers...>> = true;

template <class Reads, class Body, class Writes>
void runExternalBody(const Reads& reads, Body& body, const Writes& writes) {
  constexpr const char* kWhat = "skepu::external";
  const auto forAll = [&](const auto& visit) {
    reads.forEach(visit);
    writes.forEach(visit);
  };
  const auto broadcastWrites = [&] {
    std::uint64_t state = getGlobalPRNG().reserve(0);
    takeFromFirstRank(kWhat, &state, sizeof(state));
    if (isCollective()) getGlobalPRNG() = PRNG(state);
    writes.forEach([&]<class C>(C& each) {
      if constexpr (!std::is_const_v<C>)
        broadcastFromFirstRank(kWhat, each);  // Else already refused.
    });
  };
  const bool isShared = isCollective();
  if (isShared) forAll([](auto& each) { gatherToFirstRank(each); });
  try {
    runOnFirstRank(kWhat, [&] {
      // Flushing a container that is not `const` also invalidates its device copies.
      forAll([](auto& each) { each.flush(); });
      body();
      // The body may have copied a container of which this rank has only a partition.
      if (isShared) writes.forEach([](const auto& each) { each.flush(); });
    });
  } catch (const ClusterError&) {
    throw;
  } catch (...) {
    broadcastWrites();  // The body may have got half-way.
    throw;
  }
  broadcastWrites();
}

template <class... Parts>
void runExternal(Parts&... parts) {
  constexpr bool kIsRead[] = {kIsReadList<std::remove_const_t<Parts>>..., false};
  constexpr bool kIsWrite[] = {false, kIsWriteList<std::remove_const_t<Parts>>...};
  constexpr bool kIsBody[] = {std::is_invocable_v<Parts&>..., false};
  constexpr int kBody = kIsRead[0] ? 1 : 0;
  constexpr bool kFit =
      kIsBody[kBody] && sizeof...(Parts) == kBody + (kIsWrite[sizeof...(Parts)] ? 2 : 1);
  static_assert(kFit,
                "skepu::external: pass read(...), a function with no parameters and write(...), in "
                "this order. Either list may be left out.");
  if constexpr (kFit) {
    const std::tuple<Parts&...> all(parts...);
    const auto listAt = [&]<bool IsGiven, std::size_t I>() {
      if constexpr (IsGiven) {
        return std::get<I>(all);
      } else {
        return Accessed<false>{};
      }
    };
    runExternalBody(listAt.template operator()<kIsRead[0], 0>(), std::get<kBody>(all),
                    listAt.template operator()<kIsWrite[sizeof...(Parts)], kBody + 1>());
  }
}

}  // namespace detail

/// For `external`: the containers that its body reads.
template <class... Containers>
requires(detail::AnyContainer<Containers>&&...)
    [[nodiscard]] detail::Accessed<false, const Containers...> read(
        const Containers&... containers) {
  return {{containers...}};
}

/// For `external`: the containers that its body writes, or that it gives a size with `init`.
template <class... Containers>
requires(detail::AnyContainer<Containers>&&...)
    [[nodiscard]] detail::Accessed<true, Containers...> write(Containers&... containers) {
  static_assert(!(std::is_const_v<Containers> || ...),
                "skepu::write: a container is const. List it in read(...) instead.");
  return {{containers...}};
}

/// Runs host code once, with the listed containers current on the host.
///
///     skepu::external(skepu::read(a), [&] { fft(aArray, bArray); }, skepu::write(b));
///
/// Either list may be left out. The body may use pointers to the host storage that were taken
/// earlier: later skeleton calls see what it stores, and other elements keep their values.
///
/// Under MPI all ranks call this, and the body runs on rank 0 alone. What it throws, they all
/// throw.
///
/// A text before the other arguments names the call in the trace.
template <class First, class... Rest>
void external(First&& first, Rest&&... rest) {
  if constexpr (std::is_convertible_v<First, std::string_view>) {
    SKEPU_TRACE_SCOPE(first);
    detail::runExternal(rest...);
  } else {
    detail::runExternal(first, rest...);
  }
}

}  // namespace skepu
