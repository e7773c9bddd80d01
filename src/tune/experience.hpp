// Keeping what `Auto` has learned: for each instance, and for each place in the source.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "skepu/core/function_ref.hpp"
#include "skepu/tune/experience.hpp"
#include "tune/learned.hpp"

namespace skepu::detail {

/// A place at which skeletons are made, with their type and their label.
struct SiteKey {
  const char* type;
  const char* file;
  int line;
  std::string_view label;
};

/// What all instances of one SiteKey share. It is never destroyed.
struct Site {
  Site(const char* ofType, std::string named) : type(ofType), name(std::move(named)) {}

  const char* type;
  std::string name;  ///< As `Settings::name` gives it.
  /// For a function that cannot run on a GPU: the microseconds that one would have saved.
  std::atomic<double> missedGain = 0;
  Experience* newest = nullptr;
  Experience* spare = nullptr;  ///< The last that was released.
};

/// What one instance has learned. Two that live at once may have different captures, so each has
/// its own. It is never destroyed.
class Experience {
 public:
  /// Takes a share of a spare one from the site, or of a new one. It asks for `name` only if the
  /// site is new.
  static Experience& acquire(SiteKey key, FunctionRef<std::string()> name);

  /// Null before the first `learnedFor`.
  Learned* find(CallKind kind) const {
    Learned* learned = kinds_.load(std::memory_order_acquire);
    while (learned != nullptr && learned->kind != kind) learned = learned->next;
    return learned;
  }
  Learned& learnedFor(CallKind kind);

  Site& site;

 private:
  friend ExperienceHandle;
  explicit Experience(Site& at) : site(at), older_(at.newest) {}
  static void storeAll() noexcept;

  std::atomic<Learned*> kinds_ = nullptr;
  std::atomic<std::size_t> shares_ = 0;
  Experience* older_;
  Experience* nextSpare_ = nullptr;
};

}  // namespace skepu::detail
