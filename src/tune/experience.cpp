#include "tune/experience.hpp"

#include <cstdlib>
#include <forward_list>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/environment.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "tune/learned_plans.hpp"

namespace skepu::detail {
namespace {

/// The sites of this process. The mutex also guards their lists.
struct Sites {
  using Key = std::tuple<std::uintptr_t, std::uintptr_t, int, std::string_view>;

  ForkSafeMutex mutex;
  std::map<Key, Site> all;
  std::forward_list<std::string> labels;  ///< Those of the keys.
};

Sites& sites() {
  static const Immortal<Sites> instance;
  return *instance;
}

}  // namespace

Experience& Experience::acquire(SiteKey key, FunctionRef<std::string()> name) {
  // A program may make up labels without end. Beyond this many sites, a new label does not count.
  constexpr std::size_t kMostSites = 4096;
  auto& [mutex, all, labels] = sites();
  const std::lock_guard lock(mutex);
  Sites::Key wanted(reinterpret_cast<std::uintptr_t>(key.type),
                    reinterpret_cast<std::uintptr_t>(key.file), key.line, key.label);
  auto& label = std::get<std::string_view>(wanted);
  if (all.size() >= kMostSites && !all.contains(wanted)) label = {};
  auto found = all.find(wanted);
  if (found == all.end()) {
    label = labels.emplace_front(label);
    found = all.try_emplace(wanted, key.type, name()).first;
  }

  Site& site = found->second;
  if (site.spare == nullptr) site.spare = site.newest = new Experience(site);
  Experience& taken = *std::exchange(site.spare, site.spare->nextSpare_);
  taken.shares_ = 1;
  return taken;
}

Learned& Experience::learnedFor(CallKind kind) {
  if (Learned* known = find(kind)) return *known;
  std::string key;
  std::optional<Model> stored;
  if (!environment().plansFile.empty()) {
    key = learnedKeyOf(site.name, site.type, kind);
    stored = findLearnedModel(key, kind.form);
    [[maybe_unused]] static const int registered = std::atexit(storeAll);
  }
  const std::lock_guard lock(sites().mutex);
  if (find(kind) == nullptr) kinds_ = new Learned(kind, std::move(key), std::move(stored), kinds_);
  return *find(kind);
}

void Experience::storeAll() noexcept {
  storeLearnedPlans([](FunctionRef<void(const std::string&, const Learned&)> store) {
    const std::lock_guard lock(sites().mutex);
    for (const auto& [key, place] : sites().all) {
      for (const Experience* any = place.newest; any != nullptr; any = any->older_) {
        for (const Learned* kind = any->kinds_; kind != nullptr; kind = kind->next)
          store(place.name, *kind);
      }
    }
  });
}

ExperienceHandle& ExperienceHandle::operator=(const ExperienceHandle& other) {
  if (this == &other) return *this;
  Experience* shared = other.get();
  if (shared != nullptr) ++shared->shares_;
  if (Experience* old = std::exchange(experience_, shared)) release(old);
  return *this;
}

Experience& ExperienceHandle::setOnce(Experience& offered) const {
  Experience* present = nullptr;
  if (std::atomic_ref(experience_).compare_exchange_strong(present, &offered)) return offered;
  release(&offered);
  return *present;
}

void ExperienceHandle::release(Experience* experience) noexcept {
  if (--experience->shares_ != 0) return;
  const std::lock_guard lock(sites().mutex);
  experience->nextSpare_ = std::exchange(experience->site.spare, experience);
}

}  // namespace skepu::detail
