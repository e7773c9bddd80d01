#include "skepu/device/cuda_check.hpp"

#include <utility>

#include "device/faults/cuda_codes.hpp"
#include "device/faults/failure.hpp"
#include "device/faults/record.hpp"
#include "runtime/environment.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

std::string locationOf(const CudaCallSite& site) {
  return concat(site.function, " at ", site.file, ':', site.line);
}

std::string describe(const CudaFailure& failure, const CudaCallSite& site) {
  return concat(site.call, " failed with ", failure.name, " (", failure.code, ": ",
                failure.description, "), detected in ", locationOf(site));
}

}  // namespace

void logCudaFailure(LogLevel level, const CudaFailure& failure, const CudaCallSite& site) noexcept {
  try {
    log(level, concat(describe(failure, site), ". ", adviceFor(failure.code)));
  } catch (const std::bad_alloc&) {
    log(level, failure.name);
  }
}

void throwCudaFailure(const CudaFailure& failure, const CudaCallSite& site) {
  ErrorInfo info = factsOf(failure.code, failure.device);
  info.name = failure.name;
  info.description = failure.description;
  info.detectedIn = concat(site.call, " in ", locationOf(site));
  throwFailure({describe(failure, site), std::move(info), failure.persists});
}

bool waitsAfterLaunches() { return environment().sync; }

}  // namespace skepu::detail
