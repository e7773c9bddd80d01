// A machine whose times are formulas, and a clock that only its calls advance.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tune/tuner.hpp"

namespace support {

using skepu::detail::Option;

class FakeMachine : public skepu::detail::Trial {
 public:
  static constexpr double kBytesPerStep = 8;

  // Microseconds.
  double coreStep = 1e-3, threadStart = 0.5;
  double launch = 5;
  std::vector<double> deviceSteps = {1e-5};
  std::size_t threads = 8;
  std::size_t size = 1 << 26;
  std::size_t deviceRoom = SIZE_MAX;  ///< Steps.
  std::size_t lanes = 1;              ///< A device takes as long for fewer steps as for so many.
  double cachedSteps = HUGE_VAL;      ///< Beyond these, the cores take ten times as long.
  double preparation = 0;             ///< Before every run, unless 0.
  int interruptEvery = 0;             ///< Clock readings.

  struct Sample {
    Option option;
    std::size_t size;
  };
  std::vector<Sample> samples;

  double timeOf(const Option& option, double steps) const {
    const double start = option.threads == 1 ? 0 : threadStart * option.threads;
    const double onHost = option.cpuFraction * steps;
    double time = option.cpuFraction == 0
                      ? 0
                      : start + (onHost + 9 * std::max(onHost - cachedSteps, 0.0)) * coreStep /
                                    option.threads;
    const std::vector<double> parts = partsOf(option, steps);
    for (std::size_t d = 0; d < option.devices; ++d) {
      time = std::max(time, launch * option.devices + busyTime(d, parts[d]));
    }
    return time;
  }

  skepu::detail::Limits limits() const { return {threads, deviceSteps.size()}; }

  skepu::detail::Stopwatch stopwatch() {
    current_ = this;
    return skepu::detail::Stopwatch([] {
      FakeMachine& machine = *current_;
      if (machine.interruptEvery != 0 && ++machine.readings_ % machine.interruptEvery == 0)
        machine.now_ += 3000;
      return static_cast<std::int64_t>(machine.now_);
    });
  }

  skepu::detail::Model tune() {
    skepu::detail::Stopwatch watch = stopwatch();
    return skepu::detail::Tuner(*this, limits(), watch).fit(skepu::detail::Form::Map);
  }

  double elapsed() const { return now_; }
  const std::vector<float>& speeds() const { return speeds_; }

  std::size_t largest() const override { return size; }
  skepu::detail::Load loadAt(std::size_t steps) const override {
    const auto work = static_cast<double>(steps);
    return {work, kBytesPerStep * work, work};
  }
  bool prepare(const Option& option, std::size_t steps) override {
    if (option.devices != 0 && steps > deviceRoom) return false;
    samples.push_back({option, steps});
    now_ += preparation;
    return true;
  }
  void run() override {
    now_ += timeOf(samples.back().option, static_cast<double>(samples.back().size));
  }
  bool usesUpItsData() const override { return preparation != 0; }
  void setSpeeds(std::span<const float> speeds) override {
    speeds_.assign(speeds.begin(), speeds.end());
  }
  std::vector<std::size_t> iterationsByDevice() const override {
    const std::vector<double> parts = lastParts();
    return {parts.begin(), parts.end()};
  }
  std::vector<double> deviceTimes(const skepu::TimerLinux_GTOD&) const override {
    std::vector<double> times = lastParts();
    for (std::size_t d = 0; d < times.size(); ++d) times[d] = busyTime(d, times[d]) / 1000;
    return times;
  }

 private:
  double busyTime(std::size_t device, double steps) const {
    return std::max(steps, static_cast<double>(lanes)) * deviceSteps[device];
  }

  std::vector<double> partsOf(const Option& option, double steps) const {
    std::vector<double> parts(deviceSteps.size());
    double total = 0;
    for (std::size_t d = 0; d < option.devices; ++d)
      total += parts[d] = speeds_.empty() ? 1 : speeds_[d];
    for (std::size_t d = 0; d < option.devices; ++d)
      parts[d] *= (1 - option.cpuFraction) * steps / total;
    return parts;
  }
  std::vector<double> lastParts() const {
    return partsOf(samples.back().option, static_cast<double>(samples.back().size));
  }

  static inline FakeMachine* current_ = nullptr;
  double now_ = 0;
  int readings_ = 0;
  std::vector<float> speeds_;
};

}  // namespace support
