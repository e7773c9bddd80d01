// Turns a *problem*, a small struct of the kind in workloads.cpp, into a Workload. A problem has:
//
//     explicit Problem(std::size_t size);   Makes its containers, and touches none.
//     static auto skeleton();
//     auto inputs();                        A std::tie of the containers that get noise.
//     result                                A Vector<float> that the call writes, or the float that
//                                           it returns.
//     std::string fault() const;            See check.hpp.
//
// A call is `skeleton(result, inputs...)` or `result = skeleton(inputs...)`.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "noise.hpp"
#include "skepu/skepu.hpp"
#include "workload.hpp"

namespace tool {

SKEPU_FUNCTION inline float noiseInVector(skepu::Index1D index, unsigned input) {
  return noise(index.i, input);
}

SKEPU_FUNCTION inline float noiseInMatrix(skepu::Index2D index, std::size_t cols, unsigned input) {
  return noise(index.row * cols + index.col, input);
}

inline void writeNoise(skepu::Vector<float>& to, unsigned input, const skepu::BackendSpec& where) {
  skepu::Map<0>(skepu::fn<noiseInVector>).setBackend(where)(to, input);
}

inline void writeNoise(skepu::Matrix<float>& to, unsigned input, const skepu::BackendSpec& where) {
  skepu::Map<0>(skepu::fn<noiseInMatrix>).setBackend(where)(to, to.total_cols(), input);
}

template <class Problem>
inline constexpr bool kReturnsResult = std::is_same_v<decltype(Problem::result), float>;

template <class Problem, class Visit>
void forEachInput(Problem& problem, const Visit& visit) {
  std::apply([&](auto&... inputs) { (visit(inputs), ...); }, problem.inputs());
}

/// Gives `use` the arguments of a call.
template <class Problem, class Use>
void withArguments(Problem& problem, const Use& use) {
  if constexpr (kReturnsResult<Problem>) {
    std::apply(use, problem.inputs());
  } else {
    std::apply(use, std::tuple_cat(std::tie(problem.result), problem.inputs()));
  }
}

template <class Problem>
class InstanceOf final : public Instance {
 public:
  void setBackend(const skepu::BackendSpec& spec) override { skeleton_.setBackend(spec); }

  void tune(std::size_t size) override {
    Problem problem(size);
    forEachInput(problem, [](auto& input) { input.fill(0.5F); });
    withArguments(problem, [&](auto&... arguments) { skeleton_.tuneOn(arguments...); });
  }

  void tuneHybrid(std::size_t size) override {
    const skepu::BackendSpec all;
    skepu::backend::tuner::hybridTune(skeleton_, all.CPUThreads(), skepu::devices().size(),
                                      std::min<std::size_t>(size, 1024), size);
  }

  skepu::BackendSpec lastBackend() const override { return skeleton_.lastBackend(); }

  void callOn(Problem& problem) const {
    withArguments(problem, [&](auto&... arguments) {
      if constexpr (kReturnsResult<Problem>) {
        problem.result = skeleton_(arguments...);
      } else {
        skeleton_(arguments...);
      }
    });
  }

 private:
  decltype(Problem::skeleton()) skeleton_ = Problem::skeleton();
};

template <class Problem>
class OperandsOf final : public Operands {
 public:
  explicit OperandsOf(std::size_t size) : problem_(size) {}

  void writeInputs(const skepu::BackendSpec& where) override {
    unsigned number = 0;
    forEachInput(problem_, [&](auto& input) { writeNoise(input, number++, where); });
  }

  void spoilResult() override {
    constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
    if constexpr (kReturnsResult<Problem>) {
      problem_.result = kNaN;
    } else {
      problem_.result.fill(kNaN);
    }
  }

  void call(const Instance& instance, std::size_t times) override {
    const auto& own = static_cast<const InstanceOf<Problem>&>(instance);
    for (std::size_t i = 0; i < times; ++i) own.callOn(problem_);
  }

  void callFromHost(const Instance& instance, std::size_t times) override {
    const auto& own = static_cast<const InstanceOf<Problem>&>(instance);
    for (std::size_t i = 0; i < times; ++i) {
      forEachInput(problem_, [](auto& input) { input.write(); });
      own.callOn(problem_);
      if constexpr (!kReturnsResult<Problem>) problem_.result.read();
    }
  }

  std::string fault() const override { return problem_.fault(); }

 private:
  Problem problem_;
};

template <class Problem>
Traffic trafficOf(std::size_t size) {
  Problem problem(size);
  Traffic traffic;
  forEachInput(problem, [&](auto& input) { traffic.read += input.size() * sizeof(float); });
  if constexpr (!kReturnsResult<Problem>) traffic.written = problem.result.size() * sizeof(float);
  return traffic;
}

template <class Problem>
Workload workloadOf(std::string name, std::string description, Bound bound) {
  return {std::move(name),
          std::move(description),
          bound,
          trafficOf<Problem>,
          []() -> std::unique_ptr<Instance> { return std::make_unique<InstanceOf<Problem>>(); },
          [](std::size_t size) -> std::unique_ptr<Operands> {
            return std::make_unique<OperandsOf<Problem>>(size);
          }};
}

}  // namespace tool
