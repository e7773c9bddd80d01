#include "runtime/clock.hpp"

#include <sys/time.h>

namespace skepu::detail {

std::int64_t timeOfDay() {
  timeval now{};
  gettimeofday(&now, nullptr);
  return std::int64_t{now.tv_sec} * 1'000'000 + now.tv_usec;
}

}  // namespace skepu::detail
