// The back ends that are compared, and the situations in which they are.
#pragma once

#include <array>
#include <string>

#include "skepu/runtime/backend.hpp"

namespace tool {

/// A way to run a workload: a fixed back end, or `Auto` without and with tuning.
enum class Contender { Cpu, OpenMP, Cuda, CudaAll, Hybrid, Auto, Tuned };

inline constexpr std::array kContenders = {Contender::Cpu,     Contender::OpenMP, Contender::Cuda,
                                           Contender::CudaAll, Contender::Hybrid, Contender::Auto,
                                           Contender::Tuned};

/// Where the data is when a call starts.
enum class Situation { Resident, Host, Device };

inline constexpr std::array kSituations = {Situation::Resident, Situation::Host, Situation::Device};

/// The name in flags and reports.
std::string nameOf(Contender contender);
std::string nameOf(Situation situation);

std::string descriptionOf(Contender contender);
std::string descriptionOf(Situation situation);

/// Why this process cannot have it, and the mend; empty if it can.
std::string whyUnavailable(Contender contender);
std::string whyUnavailable(Situation situation);

inline bool isFixed(Contender contender) {
  return contender != Contender::Auto && contender != Contender::Tuned;
}
inline bool isOnHost(Contender contender) {
  return contender == Contender::Cpu || contender == Contender::OpenMP;
}
inline bool isOnDevices(Contender contender) {
  return contender == Contender::Cuda || contender == Contender::CudaAll;
}

skepu::BackendSpec specOf(Contender contender);

/// What `lastBackend()` gave, in short: "cpu", "openmp:16", "cuda:1" or "hybrid:0.03".
std::string shortNameOf(const skepu::BackendSpec& used);

}  // namespace tool
