// The GPU's selection (stream compaction), by CUB: stores contiguously the values of the iterations
// that pass a test.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <climits>
#include <cstddef>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>
#include <string>

#include "skepu/cuda/cub.cuh"
#include "skepu/cuda/for_each.cuh"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// A source as a function of the iteration, for a Thrust transform iterator.
template <class T, class Source>
struct CarriedValueOfIteration {
  Source source;

  SKEPU_FUNCTION Carried<T> operator()([[maybe_unused]] std::size_t iteration) const {
    Carried<T> value;
#ifdef __CUDA_ARCH__
    *reinterpret_cast<T*>(&value) = valueOfIteration<T>(source, iteration);
#else
    __builtin_trap();  // Thrust needs the result's type on the host, and never the result.
#endif
    return value;
  }
};

/// An iterator over the values of a source whose strides are 1.
template <class T, class Source>
auto iteratorAt(const Source& source, std::size_t iteration) {
  if constexpr (kIsElements<Source>) {
    return carried(source.address(iteration));
  } else {
    return thrust::make_transform_iterator(thrust::make_counting_iterator(iteration),
                                           CarriedValueOfIteration<T, Source>{source});
  }
}

/// A test whose arguments after the first are the same at every iteration, as a function of the
/// first.
template <class Test>
struct TestOfValue;

template <class Result, class Function, std::size_t... I, class First, class... Rest>
struct TestOfValue<Apply<Result, Function, Fields<std::index_sequence<0, I...>, First, Rest...>>> {
  Apply<Result, Function, Fields<std::index_sequence<0, I...>, First, Rest...>> test;

  template <class Value>
  SKEPU_DETAIL_DEVICE bool operator()(const Value& value) const {
    [[maybe_unused]] Record<bool, Fetched<1, Rest>...> fetched;
    (field<I>(fetched).template fetch<Shape::Any>(field<I>(test.arguments), 0, 1), ...);
    return test.function(uncarried(value), field<I>(fetched).value(field<I>(test.arguments), 0)...);
  }
};

/// What a selection knows of its test.
enum class TestKind {
  OfValue,  ///< See TestOfValue.
  OfIteration,
  Checked,  ///< A thread that fails a check exits, which CUB's kernels would wait for.
};

constexpr TestKind testKindOf(bool isChecked, bool knowsIteration) {
  return isChecked ? TestKind::Checked : knowsIteration ? TestKind::OfIteration : TestKind::OfValue;
}

/// A number of iterations, in the type that CUB's selections take.
inline auto countForCub(std::size_t iterations) {
#if CUB_VERSION >= 200800
  return static_cast<std::int64_t>(iterations);
#else
  if (iterations > INT_MAX) {
    throw BackendError("skepu: this CUB selects among fewer than 2^31 elements, and not " +
                       std::to_string(iterations) +
                       ". Use CUDA 12.9 or later, or a host back end.");
  }
  return static_cast<int>(iterations);
#endif
}

/// Runs one of CUB's selections, `algorithm(scratch, count)`, and posts its count to `total`.
template <class Algorithm>
void selectBy(Workspace& workspace, const Mailbox& total, const Algorithm& algorithm) {
  runCub(
      workspace, kMaxAlignment, [] {},
      [&](CubScratch& scratch) {
        auto* const count = reinterpret_cast<std::size_t*>(scratch.spare);
        const cudaError_t status = algorithm(scratch, count);
        if (status == cudaSuccess && count != nullptr)
          launch(postKernel<std::size_t>, workspace, 1, count, total);
        return status;
      });
}

/// Stores the selected values at `out`, and posts their number to `total`.
template <TestKind Kind, class T, class Values, class Test>
void select(Workspace& workspace, const Values& values, const Test& test, T* out, std::size_t lo,
            std::size_t hi, const Mailbox& total) {
  const auto iterations = countForCub(hi - lo);
  const auto selectFlagged = [&](auto from, auto flags) {
    selectBy(workspace, total, [&](CubScratch& scratch, std::size_t* count) {
      return cub::DeviceSelect::Flagged(scratch.memory, scratch.bytes, from, flags, carried(out),
                                        count, iterations, scratch.stream);
    });
  };
  if constexpr (Kind == TestKind::OfValue) {
    selectBy(workspace, total, [&](CubScratch& scratch, std::size_t* count) {
      return cub::DeviceSelect::If(scratch.memory, scratch.bytes, iteratorAt<T>(values, lo),
                                   carried(out), count, iterations, TestOfValue<Test>{test},
                                   scratch.stream);
    });
  } else if constexpr (Kind == TestKind::OfIteration) {
    selectFlagged(iteratorAt<T>(values, lo), iteratorAt<bool>(test, lo));
  } else {
    const DeviceTemporary flags(workspace, hi - lo), stored(workspace, (hi - lo) * sizeof(T));
    const auto store = [&](const auto& source, auto* to) {
      using Stored = std::remove_pointer_t<decltype(to)>;
      forEach(workspace, source, Record<Elements<Stored>>{{{to - lo, 1}}}, lo, hi);
      return carried(to);
    };
    clearOnGpu(workspace, flags.data(), hi - lo);
    selectFlagged(store(values, static_cast<T*>(stored.data())),
                  store(test, static_cast<bool*>(flags.data())));
  }
}

}  // namespace skepu::detail::gpu
