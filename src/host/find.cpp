#include "skepu/host/find.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>

namespace skepu::detail::host {

std::size_t search(const Team& team, std::size_t lo, std::size_t hi, Direction direction,
                   Marks::Test test) {
  const std::size_t size = hi - lo;
  const std::size_t chunk =
      std::clamp<std::size_t>(size / (8 * team.threads), 1, 256 * Marks::kStrip);
  const bool isForwards = direction == Direction::Forwards;
  // Distances count from where the search begins. An exception ends it as a match does, and the
  // nearer of the two counts.
  std::atomic<std::size_t> next = 0, nearest = size;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto endAt = [&](std::size_t distance, const std::exception_ptr& thrown) {
    const std::lock_guard lock(mutex);
    if (distance >= nearest) return;
    nearest = distance;
    failure = thrown;
  };
  const auto searchStrip = [&](std::size_t distance, std::size_t count) {
    std::array<bool, Marks::kStrip> passes;
    test(isForwards ? lo + distance : hi - distance - count, count, passes.data());
    if (!isForwards) std::reverse(passes.data(), passes.data() + count);
    const auto* match = static_cast<const bool*>(std::memchr(passes.data(), 1, count));
    if (match != nullptr)
      endAt(distance + static_cast<std::size_t>(match - passes.data()), nullptr);
  };
  // An iteration beyond a match does not count, even if it shares the match's strip.
  const auto searchSingly = [&](std::size_t distance, std::size_t end) {
    try {
      for (; distance < std::min(end, nearest.load()); ++distance) searchStrip(distance, 1);
    } catch (...) {
      endAt(distance, std::current_exception());
    }
  };
  const Team oneTaskEach{
      .threads = team.threads, .isOpenMP = team.isOpenMP, .stackBytes = team.stackBytes};
  parallelFor(oneTaskEach, 0, team.threads, [&](std::size_t, std::size_t) {
    for (std::size_t first = 0; (first = next.fetch_add(chunk)) < nearest;) {
      const std::size_t end = std::min(first + chunk, size);
      for (; first < std::min(end, nearest.load()); first += Marks::kStrip) {
        const std::size_t count = std::min(Marks::kStrip, end - first);
        try {
          searchStrip(first, count);
        } catch (...) {
          searchSingly(first, first + count);
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
  return nearest == size ? kNotFound : isForwards ? lo + nearest : hi - 1 - nearest;
}

}  // namespace skepu::detail::host
