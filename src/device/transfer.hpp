// Transfer: the description of a possibly strided copy between the host and a device.
#pragma once

#include <algorithm>
#include <cstddef>

namespace skepu::detail {

/// Bytes on their way between the host and a device: `runs` runs of `run` bytes, each a pitch after
/// the one before. A download leaves the gaps between the host's runs unchanged; an upload
/// overwrites the gaps on the device.
struct Transfer {
  std::byte* host;
  std::byte* device;
  std::size_t run;
  std::size_t runs = 1;
  std::size_t hostPitch = 0, devicePitch = 0;
  bool isPinned = false;        ///< Whether `host` is pinned, so needs no staging.
  bool bypassesCaches = false;  ///< Whether staging should use non-temporal stores.
  std::size_t taken = 0;        ///< Bytes of the first run already split off.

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
