// A chain of expressions beside the same work as one function, and as separate calls.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "compare.hpp"
#include "workloads.hpp"

namespace bench {

SKEPU_FUNCTION inline float squared(float x) { return x * x; }
SKEPU_FUNCTION inline float scaled(float x, float factor) { return factor * x; }
SKEPU_FUNCTION inline float weightedError(float a, float b, float factor) {
  return factor * ((a - b) * (a - b));
}

inline void addFusion(const std::string& place, const std::function<void()>& finish) {
  const auto minus = skepu::Map(std::minus<float>());
  const auto square = skepu::Map(skepu::fn<squared>);
  const auto scale = skepu::Map<1>(skepu::fn<scaled>);
  const auto sum = skepu::Reduce(std::plus<float>());
  const auto add = [&](const char* name, const char* peerName, double target, auto peer) {
    compare(place + "/fusion/" + name, peerName, {target}, [=] {
      const auto x = std::make_shared<Arrays>(kLarge);
      return Contest{[=] { x->ours = sum(scale.lazy(square.lazy(minus.lazy(x->b, x->c)), 0.3F)); },
                     [=] { x->peer = peer(*x); }, [=] { return x->ours > 0 && x->ours == x->peer; },
                     3, finish};
    });
  };
  const auto byHand = skepu::MapReduce<2>(skepu::fn<weightedError>, std::plus<float>());
  add("by_hand", "one MapReduce", 1.03, [=](Arrays& x) { return byHand(x.b, x.c, 0.3F); });
  add("separate", "four calls", 0,
      [=](Arrays& x) { return sum(scale(x.a, square(x.a, minus(x.a, x.b, x.c)), 0.3F)); });
}

}  // namespace bench
