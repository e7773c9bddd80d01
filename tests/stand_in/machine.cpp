#include "stand_in/machine.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>

#include "runtime/immortal.hpp"

namespace stand_in {
namespace {

struct Records {
  std::mutex mutex;
  std::set<int> contexts;
  std::map<const void*, int> handles;
  std::map<const std::byte*, Allocation> allocations;
};

Records& records() {
  static const skepu::detail::Immortal<Records> instance;
  return *instance;
}

Gpu parseGpu(const std::string& description) {
  Gpu gpu;
  std::istringstream words(description);
  for (std::string word; std::getline(words, word, ',');) {
    if (word.starts_with("sm_")) {
      gpu.architecture = std::stoi(word.substr(3));
    } else if (word == "exclusive" || word == "busy") {
      gpu.isExclusive = true;
      gpu.isBusy = word == "busy";
    } else if (word == "no-pools") {
      gpu.hasPools = false;
    } else if (word == "no-peers") {
      gpu.hasPeers = false;
    } else if (word == "no-kernels") {
      gpu.loadsKernels = false;
    } else {
      require(word == "ok", "STAND_IN_GPUS", "there is no word " + word);
    }
  }
  return gpu;
}

}  // namespace

const std::vector<Gpu>& gpus() {
  static const skepu::detail::Immortal<std::vector<Gpu>> list([] {
    std::vector<Gpu> found;
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && *visible == '\0') return found;
    if (std::getenv("STAND_IN_NEEDS_CARD") != nullptr && !hasCard()) return found;
    const char* text = std::getenv("STAND_IN_GPUS");
    std::istringstream descriptions(text != nullptr ? text : "ok ok ok ok");
    for (std::string each; descriptions >> each;) found.push_back(parseGpu(each));
    return found;
  }());
  return *list;
}

int& current() {
  thread_local int ordinal = 0;
  return ordinal;
}

std::set<int> contexts() {
  const std::lock_guard lock(records().mutex);
  return records().contexts;
}

void addContext(int ordinal) {
  const std::lock_guard lock(records().mutex);
  records().contexts.insert(ordinal);
}

void require(bool holds, const char* call, const std::string& rule) {
  if (holds) return;
  std::fprintf(stderr, "stand-in: %s, with GPU %d current: %s\n", call, current(), rule.c_str());
  std::abort();
}

void addHandle(void*& handle, int ordinal) {
  if (!hasCard()) handle = new char;
  const std::lock_guard lock(records().mutex);
  records().handles[handle] = ordinal;
}

void removeHandle(const char* call, void* handle) {
  const std::lock_guard lock(records().mutex);
  require(records().handles.erase(handle) == 1, call, "the handle must exist");
  if (!hasCard()) delete static_cast<char*>(handle);
}

int deviceOfHandle(const char* call, const void* handle) {
  const std::lock_guard lock(records().mutex);
  const auto found = records().handles.find(handle);
  require(found != records().handles.end(), call, "the handle must exist");
  return found->second;
}

void addAllocation(const void* address, Allocation allocation) {
  const std::lock_guard lock(records().mutex);
  records().allocations[static_cast<const std::byte*>(address)] = allocation;
}

Allocation removeAllocation(const char* call, const void* address) {
  const std::lock_guard lock(records().mutex);
  const auto node = records().allocations.extract(static_cast<const std::byte*>(address));
  require(!node.empty(), call, "the memory must be allocated");
  return node.mapped();
}

std::optional<Allocation> allocationAt(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::lock_guard lock(records().mutex);
  const auto after = records().allocations.upper_bound(byte);
  if (after == records().allocations.begin()) return std::nullopt;
  const auto& [first, allocation] = *std::prev(after);
  return byte < first + allocation.bytes ? std::optional(allocation) : std::nullopt;
}

}  // namespace stand_in
