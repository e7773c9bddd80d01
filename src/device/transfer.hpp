#pragma once

#include <algorithm>
#include <cstddef>

namespace skepu::detail {

/// Bytes on their way between the host and a device: `runs` runs of `run` bytes, each a pitch
/// after the one before. A download leaves the host's gaps as they are; an upload spoils the
/// device's.
struct Transfer {
  std::byte* host;
  std::byte* device;
  std::size_t run;
  std::size_t runs = 1;
  std::size_t hostPitch = 0, devicePitch = 0;
  bool isPinned = false;        ///< Whether the device can reach `host` by itself.
  bool bypassesCaches = false;  ///< Whether staging should, since the host has much more to move.
  std::size_t taken = 0;        ///< Of the first run.

  bool isDone() const { return runs == 0 || run == 0; }
  /// The bytes that cross the bus, which include the gaps on the device's side.
  std::size_t span() const { return (runs - 1) * devicePitch + run; }

  /// Splits off a leading piece whose span is at most `most`.
  Transfer take(std::size_t most) {
    if (runs > 1 && devicePitch <= most) {
      Transfer piece = *this;
      piece.runs = std::min(runs, most / devicePitch);
      skip(piece.runs);
      return piece;
    }
    Transfer piece{host + taken, device + taken, std::min(run - taken, most)};
    piece.bypassesCaches = bypassesCaches;
    taken += piece.run;
    if (taken == run) skip(1);
    return piece;
  }

 private:
  void skip(std::size_t count) {
    taken = 0;
    runs -= count;
    if (runs == 0) return;
    host += count * hostPitch;
    device += count * devicePitch;
  }
};

}  // namespace skepu::detail
