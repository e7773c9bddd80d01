#include "device/observe/profile.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <vector>

#include "device/device.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu::detail {
namespace {

// A program may give every call a label of its own.
constexpr std::size_t kMostEntries = 1000;

using Line = std::array<std::string, 9>;
constexpr std::size_t kTextColumns = 2;  // The others are numbers, and align on the right.

/// The entry for `key`, or for `others` if that would be one too many.
template <class Map>
auto& entryFor(Map& map, const typename Map::key_type& key, const typename Map::key_type& others) {
  return map[map.size() < kMostEntries || map.contains(key) ? key : others];
}

std::string fixed(double value, int decimals) {
  return concat(std::fixed, std::setprecision(decimals), value);
}

std::string milliseconds(Nanoseconds time) {
  return time == 0 ? "-" : fixed(static_cast<double>(time) / 1e6, 3);
}

std::string bytes(std::uint64_t count) { return count == 0 ? "-" : byteSize(count); }

Line lineFor(const std::string& name, const std::string& backend, const Totals& row) {
  const bool hasRate = row.touched != 0 && row.time != 0;
  return {
      name,
      backend,
      row.calls == 0 ? "-" : std::to_string(row.calls),
      milliseconds(row.time),
      hasRate ? fixed(static_cast<double>(row.touched) / static_cast<double>(row.time), 1) : "-",
      milliseconds(row.copyTime),
      bytes(row.up),
      bytes(row.down),
      bytes(row.between)};
}

/// In characters, if it is UTF-8.
std::size_t widthOf(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<unsigned char>(c) & 0xc0) != 0x80; }));
}

std::string aligned(const std::vector<Line>& lines) {
  std::array<std::size_t, std::tuple_size_v<Line>> widths{};
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], widthOf(line[i]));
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - widthOf(line[i]), ' ');
      text += i < kTextColumns ? line[i] + padding : padding + line[i];
      text += i + 1 < line.size() ? "  " : "\n";
    }
  }
  return text;
}

std::string pathOfDeviceData(const cluster::Traffic& sent) {
  if (!hasLookedForDevices() || deviceList().devices.empty()) return {};
  if (rankInfo().mpiTakesDeviceMemory) {
    return concat("MPI was given device memory directly, for ", byteSize(sent.bytesFromDevices),
                  " of that.\n");
  }
  return "Data on the devices was staged through the host. If this MPI is CUDA-aware, "
         "SKEPU_CUDA_AWARE_MPI=1 sends it directly.\n";
}

std::string messagesOfRank() {
  if (rankInfo().ranks == 1) return {};
  const cluster::Traffic sent = cluster::traffic();
  return concat("\nThis is rank 0 of ", rankInfo().ranks,
                ", and its times include its waits for the others. It sent ", byteSize(sent.bytes),
                " in ", counted(sent.messages, "message"), ", and answered ",
                counted(sent.rollCalls, "status exchange"), ".\n", pathOfDeviceData(sent));
}

std::string fixFor(const std::string& writer) {
  if (writer.empty()) {
    return "Non-const access on the host outdates the devices' copies. Where the host only reads, "
           "use read() or a const reference; where it writes, do that in a skeleton.";
  }
  return concat(writer, " writes it on the host in between. Give both the same back end.");
}

}  // namespace

Profile& profile() {
  static const Immortal<Profile> instance;
  return *instance;
}

void Profile::add(const std::string& name, const std::string& backend, const Totals& totals) {
  const std::lock_guard lock(mutex_);
  entryFor(rows_, {name, backend}, {"all others", backend}) += totals;
}

void Profile::addTrips(const std::string& container, const std::string& writer,
                       const Trips& trips) {
  const std::lock_guard lock(mutex_);
  Trips& sum = entryFor(trips_, {container, writer}, {"all others", ""});
  sum = {sum.count + trips.count, sum.up + trips.up, sum.down + trips.down};
}

std::string Profile::text() const {
  const std::lock_guard lock(mutex_);
  const char* title = environment().emulatedDevices > 0
                          ? "skepu profile (emulated devices: their times say nothing of a GPU)\n"
                          : "skepu profile\n";
  return title + table() + messagesOfRank() + advice();
}

std::string Profile::table() const {
  std::vector<std::pair<Key, Totals>> rows(rows_.begin(), rows_.end());
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.time + row.second.copyTime; });
  std::vector<Line> lines = {
      {"skeleton", "back end", "calls", "time ms", "GB/s", "copies ms", "up", "down", "between"}};
  for (const auto& [key, totals] : rows) lines.push_back(lineFor(key.first, key.second, totals));
  return aligned(lines);
}

std::string Profile::advice() const {
  std::vector<std::pair<Key, Trips>> found(trips_.begin(), trips_.end());
  std::ranges::stable_sort(found, std::greater(),
                           [](const auto& entry) { return entry.second.up + entry.second.down; });
  std::string text;
  for (const auto& [key, trips] : found) {
    text += concat("\nBack and forth: ", key.first, " made ", counted(trips.count, "round trip"),
                   ", with ", byteSize(trips.up), " up and ", byteSize(trips.down), " down.\n  ",
                   fixFor(key.second), '\n');
  }
  return text;
}

}  // namespace skepu::detail
