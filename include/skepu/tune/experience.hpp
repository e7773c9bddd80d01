// A skeleton instance's handle on what `Auto` has learned about it.
#pragma once

namespace skepu::detail {

class Experience;

/// Empty until the first call under `Auto`. Copies of an instance share their Experience. When the
/// last is destroyed, it passes to the next instance that is made at the same place in the source.
class ExperienceHandle {
 public:
  ExperienceHandle() = default;
  ExperienceHandle(const ExperienceHandle& other) { *this = other; }
  ExperienceHandle& operator=(const ExperienceHandle& other);
  ~ExperienceHandle() {
    if (experience_ != nullptr) release(experience_);
  }

  Experience* get() const { return __atomic_load_n(&experience_, __ATOMIC_ACQUIRE); }
  /// Takes over the caller's share of `offered`, and keeps it unless another thread was first.
  Experience& setOnce(Experience& offered) const;

 private:
  static void release(Experience* experience) noexcept;

  mutable Experience* experience_ = nullptr;
};

}  // namespace skepu::detail
