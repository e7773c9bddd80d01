// std::numeric_limits, with functions that are callable on a GPU.
#pragma once

#include <limits>
#include <type_traits>

#include "skepu/core/annotations.hpp"

// Device code may read a constant that a host function has computed.
#define SKEPU_DETAIL_LIMIT(name)                                       \
 private:                                                              \
  static constexpr Value name##_ = std::numeric_limits<Value>::name(); \
                                                                       \
 public:                                                               \
  SKEPU_FUNCTION static constexpr Value name() noexcept { return name##_; }

namespace skepu::portable {

template <class T>
class numeric_limits : public std::numeric_limits<T> {
  using Value = std::remove_cv_t<T>;

  SKEPU_DETAIL_LIMIT(min)
  SKEPU_DETAIL_LIMIT(max)
  SKEPU_DETAIL_LIMIT(lowest)
  SKEPU_DETAIL_LIMIT(epsilon)
  SKEPU_DETAIL_LIMIT(round_error)
  SKEPU_DETAIL_LIMIT(infinity)
  SKEPU_DETAIL_LIMIT(quiet_NaN)
  SKEPU_DETAIL_LIMIT(signaling_NaN)
  SKEPU_DETAIL_LIMIT(denorm_min)
};

}  // namespace skepu::portable

#undef SKEPU_DETAIL_LIMIT
