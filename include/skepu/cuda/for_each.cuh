// The GPU's for-each: one result of a source for each iteration, stored in the outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "skepu/cuda/checked.cuh"
#include "skepu/cuda/evaluate.cuh"
#include "skepu/cuda/launch.cuh"

namespace skepu::detail::gpu {

/// Each thread takes one pack, and neighbouring threads take neighbouring packs. Two packs a thread
/// measured 3 to 5 % slower on an H200.
template <class Source, class Outputs>
struct ForEachTile {
  static constexpr Traffic kAll = kTraffic<Source> + kTraffic<Outputs>;
  static constexpr int kPackLength = packLength(kAll, kTraffic<Source>.bytes != 0);
  static constexpr int kIterations = kBlock * kPackLength;
  /// The shape for which the kernel has a path without guards. For long packs that path takes
  /// unaligned operands too.
  static constexpr Shape kUsual = kPackLength > 4 ? Shape::Contiguous : Shape::Aligned;
};

/// The address of an output's element, counted in elements.
template <class Output>
SKEPU_FUNCTION std::size_t positionInMemory(const Output& output, std::size_t iteration) {
  return reinterpret_cast<std::uintptr_t>(output.address(iteration)) / sizeof(*output.data);
}

template <int N, Shape S, class Source, std::size_t... I, class... Outputs>
SKEPU_DETAIL_DEVICE void forEachInPack(
    const Source& source,
    [[maybe_unused]] const Fields<std::index_sequence<I...>, Outputs...>& outputs,
    std::size_t iteration, int count) {
  Fetched<N, Source> fetched;
  fetched.template fetch<S>(source, iteration, count);
  [[maybe_unused]] Record<Pack<typename Outputs::Element, N>...> packs;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) {
      [[maybe_unused]] const auto& result = fetched.value(source, k);
      ((field<I>(packs).item[k] = static_cast<typename Outputs::Element>(component<I>(result))),
       ...);
    }
  }
  (store<N, S>(field<I>(outputs), iteration, count, field<I>(packs)), ...);
}

/// Tiles start at `body`, and the first `usualTiles` of them are whole and have the usual shape.
/// The iterations before `body`, fewer than a tile, belong to one further block.
template <class Source, class Outputs>
__global__ void __launch_bounds__(kBlock)
    forEachKernel(const __grid_constant__ Source source, const __grid_constant__ Outputs outputs,
                  std::size_t lo, std::size_t body, std::size_t hi,
                  [[maybe_unused]] unsigned usualTiles) {
  using Tile = ForEachTile<Source, Outputs>;
  constexpr int N = Tile::kPackLength;
  const int offset = static_cast<int>(threadIdx.x) * N;
  std::size_t begin = body + std::size_t{blockIdx.x} * Tile::kIterations;
  beginKernel(source);
  // With one iteration for each thread a second path would gain nothing, and double the code.
  if constexpr (N > 1) {
    if (blockIdx.x < usualTiles) {
      return forEachInPack<N, Tile::kUsual>(source, outputs, begin + offset, N);
    }
  }
  std::size_t end = smaller<std::size_t>(begin + Tile::kIterations, hi);
  if (begin >= hi) {
    begin = lo;
    end = body;
  }
  const int count = iterationsLeft<N>(offset, static_cast<int>(end - begin));
  if (count > 0) forEachInPack<N, Shape::Any>(source, outputs, begin + offset, count);
}

/// The threads of a call whose first output is a block. Each row has its own, whose packs begin
/// where that output is aligned to `unit` elements, so its first and last threads have less to do.
struct ThreadsInRows {
  std::size_t firstRow, length;
  WideDivisor threadsInRow;
  unsigned unit;
};

template <class Source, class Outputs>
__global__ void __launch_bounds__(kBlock)
    forEachInRowsKernel(const __grid_constant__ Source source,
                        const __grid_constant__ Outputs outputs,
                        const __grid_constant__ ThreadsInRows rows, std::size_t lo,
                        std::size_t hi) {
  constexpr int N = ForEachTile<Source, Outputs>::kPackLength;
  std::size_t row = std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  const std::size_t column = rows.threadsInRow.takeFrom(row) * N;
  const std::size_t start = (rows.firstRow + row) * rows.length;
  const std::size_t shift = positionInMemory(field<0>(outputs), start) & (rows.unit - 1);
  const std::size_t begin = larger(start + larger(column, shift) - shift, lo);
  const std::size_t end =
      smaller(start + smaller(larger(column + N, shift) - shift, rows.length), hi);
  beginKernel(source);
  if (begin < end)
    forEachInPack<N, Shape::Any>(source, outputs, begin, static_cast<int>(end - begin));
}

template <class Source, class Outputs>
requires kIsBlockElements<std::remove_cvref_t<decltype(field<0>(std::declval<Outputs&>()))>>
void forEach(Workspace& workspace, const Source& source, const Outputs& outputs, std::size_t lo,
             std::size_t hi) {
  constexpr unsigned N = ForEachTile<Source, Outputs>::kPackLength;
  const std::size_t length = field<0>(outputs).rowLength();
  // A long row can spare the threads that it takes to store whole cache lines.
  const unsigned unit = length >= 128 * N ? 8 * N : length >= 4 * N ? N : 1;
  const std::size_t inRow = divideUp(length + unit - 1, larger(unit, N)) * divideUp(unit, N);
  const ThreadsInRows rows{lo / length, length, WideDivisor(inRow), unit};
  launch(forEachInRowsKernel<Source, Outputs>, workspace,
         divideUp((divideUp(hi, length) - rows.firstRow) * inRow, kBlock), source, outputs, rows,
         lo, hi);
}

template <class Source, class Outputs>
void forEach(Workspace& workspace, const Source& source, const Outputs& outputs, std::size_t lo,
             std::size_t hi) {
  using Tile = ForEachTile<Source, Outputs>;
  // Tiles start where a warp's stores to the first output are whole cache lines. Operands that are
  // off alignment by as many iterations as that one then become aligned too.
  std::size_t head = 0;
  if constexpr (kTraffic<Outputs>.bytes != 0) {
    constexpr std::size_t kWarpIterations = kWarp * Tile::kPackLength;
    const auto& out = field<0>(outputs);
    head = out.stride == 1 && hi - lo > Tile::kIterations
               ? -positionInMemory(out, lo) % kWarpIterations
               : 0;
  }
  const std::size_t body = lo + head;
  const bool isUsual = gpu::hasShape<Tile::kPackLength, Tile::kUsual>(source, body) &&
                       gpu::hasShape<Tile::kPackLength, Tile::kUsual>(outputs, body);
  launch(forEachKernel<Source, Outputs>, workspace,
         divideUp(hi - body, Tile::kIterations) + (head != 0 ? 1 : 0), source, outputs, lo, body,
         hi, isUsual ? static_cast<unsigned>((hi - body) / Tile::kIterations) : 0);
}

}  // namespace skepu::detail::gpu
