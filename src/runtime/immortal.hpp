// Static objects that stay usable until the process ends.
#pragma once

#include <new>
#include <utility>

namespace skepu::detail {

/// A static object that is never destroyed, since a program's own globals may use the library from
/// their destructors.
template <class T>
class Immortal {
 public:
  template <class... Args>
  explicit Immortal(Args&&... args) : value_(new (storage_) T(std::forward<Args>(args)...)) {}

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  alignas(T) unsigned char storage_[sizeof(T)];
  T* value_;
};

}  // namespace skepu::detail
