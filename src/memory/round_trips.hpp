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
/// A round trip is a call that uploads elements which a device had until the host wrote them. So a
/// first upload is none, and nor is one after an eviction, a streamed chunk, or a result that the
/// host only reads. The notes are for use while `isProfiling()`.
class RoundTrips {
 public:
  /// The host is about to write `range`, some of which a device has.
  void noteTakenBack(Interval range);
  void noteDownload(std::size_t bytes);
  void noteUpload(Interval range, std::size_t elementSize);

  /// Ends the trip, if the call has made one. `container` says how the call knows the array.
  void endCall(FunctionRef<std::string()> container);

 private:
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
