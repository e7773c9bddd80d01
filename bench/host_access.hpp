// What it costs to be right where a program keeps pointers, or reads its output through a proxy.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "compare.hpp"
#include "workloads.hpp"

namespace bench {

SKEPU_FUNCTION inline float fromTheEnd(skepu::Index1D index, const skepu::Vec<float>& values) {
  return values(values.size - 1 - index.i);
}

/// A loop of Maps over a container that was filled through `data()`.
inline void addKeptPointer(const std::string& name, std::size_t n, int batch,
                           const std::function<void()>& finish) {
  compare(name, "filled by a skeleton", {1.01}, [=] {
    const auto ours = std::make_shared<skepu::Vector<float>>(n);
    const auto peer = std::make_shared<skepu::Vector<float>>(noiseVector(n, 1));
    float* kept = ours->data();
    for (std::size_t i = 0; i < n; ++i) kept[i] = noise<float>(i, 1);
    const auto map = skepu::Map(skepu::fn<plusOne<float>>);
    const auto agree = [=] {
      const skepu::Vector<float> copy = *peer;  // So that the peer itself hands out no pointer.
      return holdsAtSamples(n, [&](std::size_t i) { return kept[i] == copy(i); });
    };
    return Contest{[=] { map(*ours, *ours); }, [=] { map(*peer, *peer); }, agree, batch, finish};
  });
}

/// A Map that reverses a vector in place.
inline void addAliasedProxy(const std::string& name, std::size_t n, int batch,
                            const std::function<void()>& finish) {
  compare(name, "an explicit copy", {1.1}, [=] {
    struct Vectors {
      skepu::Vector<float> ours, peer, copy;
    };
    const auto x = std::make_shared<Vectors>(Vectors{noiseVector(n, 1), noiseVector(n, 1), {}});
    const auto reverse = skepu::Map(skepu::fn<fromTheEnd>);
    const auto isReversed = [=](skepu::Vector<float> values) {
      return holdsAtSamples(n,
                            [&](std::size_t i) { return values(i) == noise<float>(n - 1 - i, 1); });
    };
    const auto ours = [=] { reverse(x->ours, x->ours); };
    const auto peer = [=] { reverse(x->peer, x->copy = x->peer); };
    const auto check = [=] {
      if (batch % 2 == 0) {  // An even number of calls has restored the order.
        ours();
        peer();
      }
      return isReversed(x->ours) && isReversed(x->peer);
    };
    return Contest{ours, peer, check, batch, finish};
  });
}

}  // namespace bench
