// The table of SKEPU_PROFILE.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "device/observe/totals.hpp"

namespace skepu::detail {

/// Data that returned to a device after the host had invalidated the copy there.
struct Trips {
  std::uint64_t count = 0;
  std::uint64_t up = 0, down = 0;  ///< Bytes.
};

/// The rows of the profile, by skeleton and back end, and the round trips, by container. Every
/// member may be called from any thread.
class Profile {
 public:
  void add(const std::string& name, const std::string& backend, const Totals& totals);
  /// `writer` is the skeleton that invalidated the device's copy, or empty for host access.
  void addTrips(const std::string& container, const std::string& writer, const Trips& trips);

  std::string text() const;

 private:
  using Key = std::pair<std::string, std::string>;

  std::string table() const;
  std::string advice() const;

  mutable std::mutex mutex_;
  std::map<Key, Totals> rows_;
  std::map<Key, Trips> trips_;
};

Profile& profile();

}  // namespace skepu::detail
