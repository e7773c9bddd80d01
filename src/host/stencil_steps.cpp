#include "skepu/host/stencil_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "host/padded_tile.hpp"
#include "runtime/fill.hpp"

namespace skepu::detail::host {
namespace {

constexpr int kMostSteps = 16;
constexpr std::size_t kMostInputs = 64;
/// Rows begin at multiples of so many elements, which for floats are cache lines.
constexpr std::ptrdiff_t kRowUnit = 16;

using Lengths = std::array<std::ptrdiff_t, 3>;
/// Positions on up to three axes. On a cyclic axis they may lie outside the grid.
using Box = std::array<Stretch, 3>;

/// The grid of one call, and the largest tile that fits a core's own cache.
struct Tiling {
  Tiling(const Stencil& outputs, std::span<const InputRef> all, std::size_t fieldCount)
      : shape(outputs), inputs(all), fields(fieldCount), last(shape.rank - 1) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      cellBytes += (k < fields ? 2 : 1) * inputs[k].elementSize;
      for (int d = 0; d <= last; ++d)
        radius[d] = std::max<std::ptrdiff_t>(radius[d], inputs[k].axes[d].reach);
    }
    // A line needs so little halo that it can stay in the L1 cache.
    const double cells = (last == 0 ? 32 << 10 : 1 << 20) / static_cast<double>(cellBytes);
    // Long rows keep the vector loop busy, while a cube has the least halo.
    largest[last] = static_cast<std::ptrdiff_t>(last == 0   ? cells
                                                : last == 1 ? std::sqrt(4 * cells)
                                                            : std::cbrt(16 * cells));
    const std::ptrdiff_t wholeRow = shape.axes[last].extent + 2 * radius[last] * kMostSteps;
    const double rows =
        cells / static_cast<double>(std::clamp<std::ptrdiff_t>(largest[last], 1, wholeRow));
    for (int d = 0; d < last; ++d)
      largest[d] = static_cast<std::ptrdiff_t>(last == 1 ? rows : std::sqrt(rows));
  }

  bool isCyclic(int d) const { return inputs[0].axes[d].edge == Edge::Cyclic; }

  /// `box` with the halo of so many steps.
  Box grown(Box box, int steps) const {
    for (int d = 0; d <= last; ++d)
      box[d] = {box[d].lo - steps * radius[d], box[d].hi + steps * radius[d]};
    return box;
  }

  const Stencil& shape;
  std::span<const InputRef> inputs;
  std::size_t fields;
  int last;
  std::size_t cellBytes = 0;  ///< Two copies of each field, and one of each other input.
  Lengths radius{};           ///< The largest of any field.
  Lengths largest{};          ///< With the halo.
};

/// Calls `visit(position)` with the start of each row of `box`, or of each line along axis `last`.
template <class Visit>
void forEachRow(const Box& box, int last, const Visit& visit) {
  Position<4> at{{box[0].lo, box[1].lo, box[2].lo}};
  for (at.x[0] = box[0].lo; at.x[0] < (last > 0 ? box[0].hi : box[0].lo + 1); ++at.x[0]) {
    for (at.x[1] = box[1].lo; at.x[1] < (last > 1 ? box[1].hi : box[1].lo + 1); ++at.x[1])
      visit(at);
  }
}

/// One tile in a thread's scratch memory. Beyond an edge that is not cyclic it has *ghost* cells,
/// which are filled by the edge mode before each step. So all its outputs are inner ones.
class Tile {
 public:
  Tile(const Tiling& tiling, const Box& outputs)
      : tiling_(tiling),
        last_(tiling.last),
        outputs_(outputs),
        held_(tiling.grown(outputs, tiling.shape.steps)) {
    for (int d = last_; d >= 0; --d) {
      if (!tiling.isCyclic(d))
        held_[d] = held_[d].within({-tiling.radius[d], extent(d) + tiling.radius[d]});
      pitch_[d] = static_cast<std::ptrdiff_t>(cells_);
      const auto length = static_cast<std::size_t>(held_[d].length());
      cells_ *= d == last_ ? (divideUp(length, kRowUnit) | 1) * kRowUnit : length;
    }
    std::byte* next =
        scratch_.emplace(cells_ * tiling.cellBytes + 2 * kMostInputs * kMaxAlignment).data();
    const auto take = [&](std::size_t k) {
      return std::exchange(next,
                           next + divideUp(cells_ * sizeOf(k), kMaxAlignment) * kMaxAlignment);
    };
    for (std::size_t k = 0; k < tiling.inputs.size(); ++k) now_[k] = take(k);
    for (std::size_t k = 0; k < tiling.fields; ++k) next_[k] = take(k);
  }

  void load() {
    forEachPiece(within(held_,
                        [&](int d) {
                          return Stretch{0, extent(d)};
                        }),
                 [&](const Box& piece, const Lengths&) {
                   for (std::size_t k = 0; k < tiling_.inputs.size(); ++k) {
                     forEachRow(piece, last_, [&](const Position<4>& at) {
                       std::memcpy(address(now_, k, at),
                                   elementAt(tiling_.inputs[k], at, last_ + 1),
                                   bytesOf(k, piece[last_]));
                     });
                   }
                 });
    // The border that no step computes keeps its values.
    bool hasBorder = false;
    for (int d = 0; d <= last_; ++d) {
      const Stretch inGrid = held_[d].within({0, extent(d)});
      hasBorder |= inGrid.within(tiling_.shape.axes[d].computed).length() != inGrid.length();
    }
    for (std::size_t k = 0; hasBorder && k < tiling_.fields; ++k)
      std::memcpy(next_[k], now_[k], cells_ * sizeOf(k));
  }

  void advance(FunctionRef<void(const TileRows&)> compute) {
    for (int left = tiling_.shape.steps; left-- > 0;) {
      for (std::size_t k = 0; k < tiling_.fields; ++k) fillGhosts(k);
      const Box needed = within(tiling_.grown(outputs_, left),
                                [&](int d) { return tiling_.shape.axes[d].computed; });
      forEachPiece(needed, [&](Box piece, const Lengths& shift) {
        // A vector that straddles two cache lines takes twice as long, so a long row has its first
        // few columns done apart.
        const std::ptrdiff_t head = (held_[last_].lo - piece[last_].lo) & (kRowUnit - 1);
        if (head != 0 && piece[last_].length() >= 6 * kRowUnit) {
          Box first = piece;
          first[last_].hi = piece[last_].lo += head;
          computePiece(first, shift, compute);
        }
        computePiece(piece, shift, compute);
      });
      std::swap_ranges(now_.begin(), now_.begin() + tiling_.fields, next_.begin());
    }
  }

  /// Stores those of its outputs that are among `iterations`.
  void store(std::span<void* const> outputs, Stretch iterations, bool streams) const {
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      forEachRow(outputs_, last_, [&](Position<4> at) {
        std::ptrdiff_t start = 0;
        for (int d = 0; d < last_; ++d) start += at.x[d] * tiling_.shape.axes[d].pitch;
        const Stretch columns =
            outputs_[last_].within({iterations.lo - start, iterations.hi - start});
        if (columns.length() == 0) return;
        at.x[last_] = columns.lo;
        storeBytes(static_cast<std::byte*>(outputs[k]) + bytesOf(k, {0, start + columns.lo}),
                   address(now_, k, at), bytesOf(k, columns), streams);
      });
    }
  }

 private:
  using Arrays = std::array<std::byte*, kMostInputs>;

  std::ptrdiff_t extent(int d) const { return tiling_.shape.axes[d].extent; }
  std::size_t sizeOf(std::size_t k) const { return tiling_.inputs[k].elementSize; }
  std::size_t bytesOf(std::size_t k, Stretch cells) const {
    return static_cast<std::size_t>(cells.length()) * sizeOf(k);
  }
  std::byte* address(const Arrays& arrays, std::size_t k, const Position<4>& at) const {
    std::ptrdiff_t cell = 0;
    for (int d = 0; d <= last_; ++d) cell += (at.x[d] - held_[d].lo) * pitch_[d];
    return arrays[k] + bytesOf(k, {0, cell});
  }

  /// `box`, cut to `limit(d)` on each axis that is not cyclic.
  template <class Limit>
  Box within(Box box, const Limit& limit) const {
    for (int d = 0; d <= last_; ++d) {
      if (!tiling_.isCyclic(d)) box[d] = box[d].within(limit(d));
    }
    return box;
  }

  /// Cuts `box` where it wraps round, and calls `visit(piece, shift)` on each piece that is not
  /// empty. A position in the tile, less the shift, is the one in the grid.
  template <class Visit>
  void forEachPiece(const Box& box, const Visit& visit) const {
    const int turns = last_ == 0 ? 3 : last_ == 1 ? 9 : 27;  // Before, in and after the grid.
    for (int turn = 0; turn < turns; ++turn) {
      Box piece = box;
      Lengths shift{};
      bool isEmpty = false;
      for (int d = 0, rest = turn; d <= last_ && !isEmpty; ++d, rest /= 3) {
        shift[d] = (rest % 3 - 1) * extent(d);
        piece[d] = box[d].within({shift[d], shift[d] + extent(d)});
        isEmpty = piece[d].length() == 0;
      }
      if (!isEmpty) visit(piece, shift);
    }
  }

  void computePiece(const Box& piece, const Lengths& shift,
                    FunctionRef<void(const TileRows&)> compute) const {
    std::array<PaddedTile, kMostInputs> tiles;
    Arrays results;
    std::ptrdiff_t firstCell = 0;
    for (int d = 0; d <= last_; ++d) firstCell += (held_[d].lo - shift[d]) * pitch_[d];
    for (std::size_t k = 0; k < tiling_.inputs.size(); ++k) {
      tiles[k] = {originOfTile(now_[k], firstCell * static_cast<std::ptrdiff_t>(sizeOf(k))),
                  {{pitch_[0], pitch_[1]}}};
    }
    const std::ptrdiff_t columns = piece[last_].length();
    const int down = std::max(last_ - 1, 0);
    TileRows rows{{{}, 0, columns, 1, 1, {0, columns}, nullptr},
                  last_ > 0 ? piece[down].length() : 1,
                  pitch_[down],
                  tiles.data(),
                  results.data()};
    forEachRow(piece, down, [&](const Position<4>& at) {
      for (int d = 0; d <= last_; ++d) rows.first.first.x[d] = at.x[d] - shift[d];
      for (std::size_t k = 0; k < tiling_.fields; ++k) results[k] = address(next_, k, at);
      compute(rows);
    });
  }

  /// The inner axes come first, so that a ghost row is copied with its ghost columns.
  void fillGhosts(std::size_t k) const {
    const InputRef& field = tiling_.inputs[k];
    for (int d = last_; d >= 0; --d) {
      const InputAxis& axis = field.axes[d];
      if (axis.edge == Edge::Cyclic || axis.edge == Edge::None) continue;
      for (const Stretch side : {Stretch{-axis.reach, 0}, {extent(d), extent(d) + axis.reach}}) {
        const Stretch ghosts = side.within(held_[d]);
        for (std::ptrdiff_t x = ghosts.lo; x < ghosts.hi; ++x) fillLayer(k, d, x);
      }
    }
  }

  /// Fills the ghost cells at position x of axis d.
  void fillLayer(std::size_t k, int d, std::ptrdiff_t x) const {
    const InputRef& field = tiling_.inputs[k];
    Box layer = held_;
    layer[d] = {x, x + 1};
    const std::size_t bytes = bytesOf(k, layer[last_]);
    const std::ptrdiff_t toSource =
        (field.axes[d].foldedOnce(x) - x) * pitch_[d] * static_cast<std::ptrdiff_t>(sizeOf(k));
    forEachRow(layer, last_, [&](const Position<4>& at) {
      std::byte* ghost = address(now_, k, at);
      if (field.axes[d].edge == Edge::Pad) {
        repeatPattern(ghost, bytes, {static_cast<const std::byte*>(field.pad), sizeOf(k)});
      } else {
        std::memcpy(ghost, ghost + toSource, bytes);
      }
    });
  }

  const Tiling& tiling_;
  int last_;
  Box outputs_, held_;
  Lengths pitch_{};
  std::size_t cells_ = 1;
  std::optional<HostScratch> scratch_;
  Arrays now_, next_;
};

/// Piece `k` of `count` nearly equal ones. The cuts lie at multiples of `unit` from the start.
Stretch pieceOf(Stretch whole, std::ptrdiff_t k, std::ptrdiff_t count, std::ptrdiff_t unit) {
  const std::ptrdiff_t units = (whole.length() + unit - 1) / unit;
  const auto startOf = [&](std::ptrdiff_t piece) {
    return std::min(whole.lo + (units / count * piece + std::min(piece, units % count)) * unit,
                    whole.hi);
  };
  return {startOf(k), startOf(k + 1)};
}

}  // namespace

int mostSteps(const Stencil& shape, std::span<const InputRef> inputs, std::size_t fields) {
  if (inputs.size() > kMostInputs) return 1;
  const Tiling tiling(shape, inputs, fields);
  std::ptrdiff_t steps = kMostSteps;
  for (int d = 0; d <= tiling.last; ++d) {
    // The halos may take a quarter of a tile, and wrap round no more than once.
    const std::ptrdiff_t halo = std::min(tiling.largest[d] / 8, shape.axes[d].extent / 2);
    if (tiling.radius[d] != 0) steps = std::min(steps, halo / tiling.radius[d]);
    if (tiling.largest[d] == 0) return 1;
  }
  return static_cast<int>(std::max<std::ptrdiff_t>(steps, 1));
}

void forEachTile(const Team& team, const Stencil& shape, std::span<const InputRef> inputs,
                 std::span<void* const> outputs, std::size_t lo, std::size_t hi,
                 FunctionRef<void(const TileRows&)> compute) {
  const Tiling tiling(shape, inputs, outputs.size());
  const Stretch iterations{static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)};
  Box all{};
  Lengths counts{1, 1, 1};
  for (int d = 0; d < shape.rank; ++d) {
    all[d] = d == 0 ? shape.slabsTouchedBy(iterations) : Stretch{0, shape.axes[d].extent};
    const std::ptrdiff_t most = tiling.largest[d] - 2 * tiling.radius[d] * shape.steps;
    counts[d] = (all[d].length() + most - 1) / most;
  }
  // A few tiles are made more, until the threads get equally many.
  const auto threads = static_cast<std::ptrdiff_t>(team.threads);
  const auto total = [&] { return counts[0] * counts[1] * counts[2]; };
  while (total() < 8 * threads && total() % threads != 0 && counts[0] < all[0].length())
    ++counts[0];

  std::size_t bytes = 0;
  for (const InputRef& field : inputs.first(outputs.size())) bytes += (hi - lo) * field.elementSize;
  const bool streams = outgrowsCaches(bytes);
  parallelFor(team.forTasks(), 0, static_cast<std::size_t>(total()),
              [&](std::size_t first, std::size_t end) {
                for (; first < end; ++first) {
                  Box box{};
                  auto rest = static_cast<std::ptrdiff_t>(first);
                  for (int d = tiling.last; d >= 0; rest /= counts[d--])
                    box[d] = pieceOf(all[d], rest % counts[d], counts[d],
                                     d == tiling.last ? kRowUnit : 1);
                  if (box[tiling.last].length() == 0) continue;
                  Tile tile(tiling, box);
                  tile.load();
                  tile.advance(compute);
                  tile.store(outputs, iterations, streams);
                }
                if (streams) finishStreaming();
              });
}

}  // namespace skepu::detail::host
