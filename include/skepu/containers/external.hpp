// Host code that says which containers it reads and writes.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/containers/traits.hpp"

namespace skepu {
namespace detail {

template <bool Writes, class... Containers>
struct Accessed {
  std::tuple<Containers&...> containers;

  /// Flushing a container that is not `const` also outdates its device copies.
  void flush() const {
    std::apply([](auto&... each) { (each.flush(), ...); }, containers);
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
    if constexpr (kIsRead[0]) std::get<0>(all).flush();
    if constexpr (kIsWrite[sizeof...(Parts)]) std::get<kBody + 1>(all).flush();
    std::get<kBody>(all)();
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
template <class... Parts>
void external(Parts&&... parts) {
  detail::runExternal(parts...);
}

}  // namespace skepu
