// Emulated devices that pose as the stand-in's GPUs.
#pragma once

#include <string>
#include <vector>

#include "device/faults/stand_in.hpp"
#include "skepu/runtime/error.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {

inline constexpr int kInvalidValue = 1;
inline constexpr int kOutOfMemory = 2;
inline constexpr int kEccUncorrectable = 214;
inline constexpr int kNvlinkUncorrectable = 220;
inline constexpr int kContained = 226;
inline constexpr int kIllegalAddress = 700;
inline constexpr int kLaunchTimeout = 702;
inline constexpr int kLaunchFailure = 719;
inline constexpr int kUnknownError = 999;

/// The setting that gives a fresh process the stand-in "whole", "old" or "broken".
std::string withNvml(const std::string& variant);

/// The rest of the test runs in a new process, with that NVML and three emulated devices.
#define WITH_NVML(variant) \
  IN_FRESH_PROCESS(::support::withNvml(variant), "SKEPU_EMULATED_DEVICES=3")

/// Loads the stand-in.
stand_in::Machine& machine();
bool isNvmlLoaded();

/// The GPU that a device poses as. NVML has each at another index, and none has a clean past.
stand_in::Gpu& gpu(int device = 0);

/// As when the device is first used.
void watch(int device = 0);
/// As when a call fails.
skepu::ErrorInfo fail(int code, int device = 0);

std::string reportOf(const skepu::ErrorInfo& info);
std::string joined(const std::vector<std::string>& lines);

}  // namespace support
