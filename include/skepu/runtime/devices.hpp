// Seeing the devices, and what has been done on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

struct CUstream_st;  // What a `cudaStream_t` points to.

namespace skepu {

/// The description of one device.
struct DeviceInfo {
  std::string name;
  std::size_t memory = 0;  ///< The bytes that the library may use.
  int ordinal = -1;        ///< CUDA's number for the GPU; -1 for an emulated device.
  bool emulated = false;
  double speed = 1;  ///< Relative to the fastest device. It weights this one's partitions.
};

/// The devices of this process; empty where there is none. Starts the CUDA driver.
std::vector<DeviceInfo> devices();

/// The `cudaStream_t` in which the library works on `devices()[device]`; null if that is emulated.
/// What the program queues there is in order with skeleton calls, host reads, `wait()` and timers.
/// Throws BackendError if there is no such device.
CUstream_st* stream(std::size_t device = 0);

/// Counts over all threads and devices. A fold's scalar result is not counted as a transfer.
struct TransferStats {
  std::uint64_t toDevice = 0;        ///< Bytes.
  std::uint64_t toHost = 0;          ///< Bytes.
  std::uint64_t betweenDevices = 0;  ///< Bytes that went directly from one device to another.
  std::uint64_t launches = 0;
};

TransferStats transferStats();
void resetTransferStats();

/// Waits for all queued device work, and throws any fault that it meets. Never starts CUDA.
void wait();

}  // namespace skepu
