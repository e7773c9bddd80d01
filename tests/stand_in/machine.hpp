// A machine with several GPUs, for testing on one that has none, or only one.
//
// The linker's --wrap sends the program's CUDA calls to runtime.cpp, which checks each against the
// rules for its device, and aborts if one is broken. Where there is a real GPU, "the card", it does
// the work of all. Otherwise device memory is the host's, and kernels do nothing.
//
// STAND_IN_GPUS lists the GPUs, as in "ok busy sm_80,no-pools". The default is four that are ok.
// With STAND_IN_GPUS_PER_TASK set, each process has GPUs of its own, as under Slurm.
// With STAND_IN_NEEDS_CARD set, there are none unless there is a card.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace stand_in {

struct Gpu {
  int architecture = 0;      ///< `sm_80` gives 80. By default it is the card's, or else 90.
  bool isExclusive = false;  ///< `exclusive`: only one process may have a context.
  bool isBusy = false;       ///< `busy`: likewise, and another has one.
  bool hasPools = true;      ///< `no-pools`
  bool hasPeers = true;      ///< `no-peers`
  bool loadsKernels = true;  ///< `no-kernels`: the program has no code that it can run.
};

const std::vector<Gpu>& gpus();
bool hasCard();

/// The calling thread's current device.
int& current();

/// The ordinals on which the process has created a context.
std::set<int> contexts();
void addContext(int ordinal);

/// Aborts the program unless `holds`.
void require(bool holds, const char* call, const std::string& rule);

// Streams, events and pools belong to the device that they were made for.

/// Without a card, this also makes the handle.
void addHandle(void*& handle, int ordinal);
void removeHandle(const char* call, void* handle);
int deviceOfHandle(const char* call, const void* handle);

struct Allocation {
  int device;
  std::size_t bytes;
  bool isPooled;
};

void addAllocation(const void* address, Allocation allocation);
Allocation removeAllocation(const char* call, const void* address);
/// Nothing for host memory.
std::optional<Allocation> allocationAt(const void* address);

/// Copies between any two kinds of memory, and waits. It checks nothing.
void copyUnchecked(void* to, const void* from, std::size_t bytes);

}  // namespace stand_in
