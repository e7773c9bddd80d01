// The worked example of doc/from-thrust-and-kokkos.md.
#include <functional>
#include <skepu/algorithms.hpp>

int main() {
  skepu::Vector<int> sensors{7, 2, 7, 2, 5, 7};
  const skepu::Vector<float> measured{4, 1, 6, 3, 2, 5};
  const skepu::Vector<float> expected{3, 3, 3, 3, 2, 4};

  // thrust::transform, with two inputs. The output comes first, and must have its size.
  auto squaredError = skepu::Map(SKEPU_LAMBDA((float x, float y) { return (x - y) * (x - y); }));
  skepu::Vector<float> errors(measured.size());
  squaredError(errors, measured, expected);  // {1, 4, 9, 0, 0, 1}

  // thrust::reduce over a transform_iterator, or Kokkos::parallel_reduce.
  auto sum = skepu::Reduce(std::plus<float>());
  const float total = sum(squaredError.lazy(measured, expected));  // 15

  // thrust::copy_if. The limit is an argument, and the call resizes `large`.
  auto above = skepu::Filter(SKEPU_LAMBDA((float error, float limit) { return error > limit; }));
  skepu::Vector<float> large;
  above(large, errors, total / 6);  // {4, 9}

  // thrust::stable_sort_by_key, then thrust::reduce_by_key.
  auto sort = skepu::Sort(std::less<int>());
  auto sumByKey = skepu::ReduceByKey(std::plus<float>());
  skepu::Vector<int> ids;
  skepu::Vector<float> totals;
  sort(sensors, errors);
  sumByKey(ids, totals, sensors, errors);  // {2, 5, 7} and {4, 0, 11}

  // No host_vector, deep_copy or fence: read() waits for the result and downloads it.
  const float ofLastSensor = totals.read().back();  // 11

  const bool isRight = total == 15 && large == skepu::Vector<float>{4, 9} &&
                       ids == skepu::Vector<int>{2, 5, 7} &&
                       totals == skepu::Vector<float>{4, 0, 11} && ofLastSensor == 11;
  return isRight ? 0 : 1;
}
