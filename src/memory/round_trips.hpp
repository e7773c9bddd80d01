// Detecting, for the profile, data that keeps moving between the host and a device.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "device/observe/observer.hpp"
#include "device/observe/profile.hpp"
#include "memory/interval_set.hpp"

namespace skepu::detail {

/// Finds out, for the profile, whether one array keeps going back and forth. Not thread-safe.
///
/// A round trip is a call that uploads elements which a device had until the host wrote them. A
/// first upload does not count, nor does an upload after an eviction, an out-of-core chunk, or a
/// result that the host only reads. Call the `note` members only while `isProfiling()`.
class RoundTrips {
 public:
  /// The host is about to write `range`, some of which a device has.
  void noteTakenBack(Interval range);
  void noteDownload(std::size_t bytes);
  void noteUpload(Interval range, std::size_t elementSize);

  /// Counts the round trip, if the call has made one. `container` gives the array's name in the
  /// report.
  void endCall(FunctionRef<std::string()> container);

 private:
  /// The elements that the host has invalidated on devices, and the trips counted so far.
  struct History {
    IntervalSet takenBack;
    std::string writer;  // As Profile::addTrips takes it.
    bool hasReturned = false;
    std::size_t trips = 0;
    Trips unreported;
  };

  History& history();

  std::unique_ptr<History> history_;  // Null in a run with no profile.
};

}  // namespace skepu::detail
