#include "device/faults/in_flight.hpp"

#include <algorithm>
#include <utility>

#include "device/device.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constinit thread_local Launches* innermostLaunches = nullptr;

}  // namespace

std::string CallName::text() const {
  if (!label.empty()) return concat(skeleton, ' ', quote(label));
  const std::string_view path = file;
  return concat(skeleton, " (", path.substr(path.rfind('/') + 1), ':', line, ')');
}

void InFlight::count(Entry& entry, Mark first, Mark last, std::uint64_t launches) const {
  if (entry.last <= retired_.load(std::memory_order_relaxed)) {
    entry.first = first;
    entry.launches = 0;
  }
  entry.last = std::max(entry.last, last);
  entry.launches += launches;
}

InFlight::Entry& InFlight::entryFor(const CallName& name) {
  const auto same = std::ranges::find(entries_, name, &Entry::name);
  if (same != entries_.end()) return *same;
  // The oldest gives way: a fault is detected by a launch that comes soon after it.
  Entry& oldest = *std::ranges::min_element(entries_, {}, &Entry::last);
  try {
    oldest.label = name.label;
  } catch (const std::bad_alloc&) {
    return others_;
  }
  if (oldest.last > retired_.load(std::memory_order_relaxed)) {
    count(others_, oldest.first, oldest.last, oldest.launches);
  }
  oldest.name = {name.skeleton, oldest.label, name.file, name.line};
  oldest.last = 0;
  return oldest;
}

InFlight::Mark InFlight::add(const CallName& name) noexcept {
  const std::lock_guard lock(mutex_);
  const Mark now = mark() + 1;
  added_.store(now, std::memory_order_relaxed);
  count(entryFor(name), now, now, 1);
  return now;
}

std::vector<InFlight::Listed> InFlight::list() {
  const std::lock_guard lock(mutex_);
  const Mark retired = retired_;
  std::vector<const Entry*> live;
  if (others_.last > retired) live.push_back(&others_);
  for (const Entry& entry : entries_) {
    if (entry.last > retired) live.push_back(&entry);
  }
  std::ranges::sort(live, {}, &Entry::first);
  std::vector<Listed> listed;
  listed.reserve(live.size());
  for (const Entry* entry : live) {
    listed.push_back({entry == &others_ ? "" : entry->name.text(), entry->launches});
  }
  return listed;
}

Launches::Launches(Device& device, const CallName& name, InFlight::Mark& mark)
    : device_(device), name_(name), mark_(&mark), outer_(std::exchange(innermostLaunches, this)) {}

Launches::~Launches() { innermostLaunches = outer_; }

void Launches::note() noexcept {
  Launches* launches = innermostLaunches;
  if (launches == nullptr || launches->mark_ == nullptr) return;
  *std::exchange(launches->mark_, nullptr) = launches->device_.inFlight().add(launches->name_);
}

std::vector<std::string> callsInFlight() {
  if (!hasLookedForDevices()) return {};
  std::vector<InFlight::Listed> merged;
  for (const auto& device : deviceList().devices) {
    for (InFlight::Listed& call : device->inFlight().list()) {
      const auto same = std::ranges::find(merged, call.name, &InFlight::Listed::name);
      if (same == merged.end()) {
        merged.push_back(std::move(call));
      } else {
        same->launches += call.launches;
      }
    }
  }
  std::vector<std::string> calls;
  calls.reserve(merged.size());
  for (const auto& [name, launches] : merged) {
    calls.push_back(concat(name.empty() ? "other skeletons" : name,
                           launches == 1 ? "" : concat(" x", launches)));
  }
  return calls;
}

}  // namespace skepu::detail
