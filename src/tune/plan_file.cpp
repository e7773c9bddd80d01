#include "tune/plan_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <iomanip>
#include <mutex>
#include <ostream>
#include <set>

#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/files.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu {
namespace detail {
namespace {

constexpr std::size_t kMostFileBytes = 16 << 20;  // Some thousands of tuned skeletons.

std::vector<StoredPlan> readPlans(const std::string& path) {
  const std::string text = readTextFile(path, kMostFileBytes);
  try {
    return parsePlans(text);
  } catch (const Error& cause) {
    throwFileError("load", path, cause.what());
  }
}

bool isLocal(const StoredPlan& stored) { return stored.machine == Machine::current(); }

void warnOfOtherMachine(const std::string& path, const Machine& other) {
  log(LogLevel::Warning,
      concat("the plan in ", quote(path), " is ignored, since it is for another machine (",
             other.description(), "). This one is ", Machine::current().description(),
             ". Tune here too: the file can hold a plan for each."));
}

bool isFirstWarningFor(const std::string& path) {
  static const Immortal<std::mutex> mutex;
  static const Immortal<std::set<std::string>> paths;
  const std::lock_guard lock(*mutex);
  return paths->insert(path).second;
}

}  // namespace

std::string storedNameOf(const std::string& skeleton) {
  return concat(program_invocation_short_name, ": ", skeleton);
}

std::string storedKeyOf(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return concat(std::hex, std::setfill('0'), std::setw(16), hash);
}

std::vector<StoredPlan> readPlansIfAny(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) return {};
  return readPlans(path);
}

std::optional<StoredPlan> findStoredPlan(const std::string& path, const std::string& key) {
  std::vector<StoredPlan> plans = readPlansIfAny(path);
  std::erase_if(plans, [&](const StoredPlan& stored) { return stored.key != key; });
  if (const auto local = std::ranges::find_if(plans, isLocal); local != plans.end()) return *local;
  if (!plans.empty() && isFirstWarningFor(path)) warnOfOtherMachine(path, plans.front().machine);
  return std::nullopt;
}

void storePlans(const std::string& path, const std::vector<StoredPlan>& added) {
  std::error_code error;
  if (isWrittenInPlace(path) && !std::filesystem::is_directory(path, error)) {
    throwFileError("save", path,
                   "it is a pipe or a device, or names an open descriptor. Name an ordinary file");
  }
  const FileLock lock(path);
  std::vector<StoredPlan> plans = readPlans(path);
  for (const StoredPlan& stored : added) {
    const auto same = std::ranges::find_if(plans, [&](const StoredPlan& old) {
      return old.key == stored.key && old.machine == stored.machine;
    });
    (same != plans.end() ? *same : plans.emplace_back()) = stored;
  }
  const std::string text = formatPlans(plans);
  if (text.size() > kMostFileBytes) {
    throwFileError("save", path,
                   concat("it would grow beyond the limit of ", byteSize(kMostFileBytes),
                          ". Use another file"));
  }
  writeFile(path, [&](std::ostream& os) { os << text; });
}

}  // namespace detail

void ExecPlan::save(const std::string& path) const {
  detail::StoredPlan stored{detail::Machine::current(), "", "", *state_};
  stored.plan.dropModelsIfEdited();
  detail::storePlans(path, {stored});
}

ExecPlan ExecPlan::load(const std::string& path) {
  using namespace detail;
  std::vector<StoredPlan> plans = readPlans(path);
  std::erase_if(plans, [](const StoredPlan& stored) { return stored.isLearned(); });
  if (plans.empty())
    throwFileError("load", path, "it holds no plan. Store one with ExecPlan::save");
  const Machine other = plans.front().machine;
  std::erase_if(plans, [](const StoredPlan& stored) { return !isLocal(stored); });
  ExecPlan plan;
  if (plans.empty()) {
    warnOfOtherMachine(path, other);
    return plan;
  }
  const auto saved = std::ranges::find(plans, "", &StoredPlan::key);
  if (saved == plans.end() && plans.size() > 1) {
    throwFileError("load", path,
                   concat("it holds the plans of ", plans.size(),
                          " skeletons. Name it in SKEPU_PLANS, so that tune() finds each one's"));
  }
  *plan.state_ = saved != plans.end() ? saved->plan : plans.front().plan;
  return plan;
}

}  // namespace skepu
