// A call, described without types: a range of iterations, and what each iteration touches of each
// operand. From this alone the execution layer derives where to run, how to split, and what to
// copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "skepu/core/block.hpp"
#include "skepu/core/row_tiles.hpp"
#include "skepu/exec/call/gpu_support.hpp"
#include "skepu/exec/call/settings.hpp"
#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

/// The footprint of a stencil's input, clamped at both ends. The input is `slabs` slabs of `slab`
/// elements, such as the rows of a matrix. Item i, which is one slab of the output, reads `count`
/// slabs from `first + i * stride` on; a slab beyond an end is replaced by the nearest one.
struct Halo {
  std::ptrdiff_t first, count, stride;
  std::ptrdiff_t slabs;
  std::size_t slab;
  std::ptrdiff_t anchor;  ///< The slab that item 0 owns; the others are its halo.
  bool wraps;             ///< Whether an item beyond one end reads the other end too.
};

/// The elements of an operand that each iteration reads or writes. Iteration e touches the `width`
/// elements from `first + (e + phase) / period * stride` on.
struct Footprint {
  std::size_t first = 0;
  std::ptrdiff_t stride = 0;
  std::size_t width = 0;
  std::size_t period = 1;  ///< Above 1 where many iterations share one row.
  std::size_t phase = 0;
  /// Above 1 for a band of columns: the iteration touches as much again at every `pitch`.
  std::size_t rows = 1, pitch = 0;
  const Halo* halo = nullptr;  ///< If set, it says where the elements of an item begin and end.
  /// If set, it lists what each iteration touches. `width` and `stride` are then the most that one
  /// does.
  const IterationBounds* bounds = nullptr;

  bool operator==(const Footprint&) const = default;
};

/// What one iteration takes of an operand.
enum class Role {
  Element,
  Whole,
  Row,
  Column,
  Slice,  ///< A slice of a stencil's input, or of a vertical input of a MapPairs.
  Side,   ///< Any element of an input that is not a proxy, such as a horizontal input.
};

/// What a call does with the old values of an output.
enum class OldValues : unsigned char { Replaced, PartlyKept, Read };

/// A container, or a range or a block of one, that a call reads or writes, with its element type
/// erased.
struct Operand {
  const Buffer* buffer;  ///< Null for an iterator that belongs to no container.
  const std::string* label;
  std::ptrdiff_t offset;  ///< Where an iterator starts.
  std::size_t rows, cols;
  Role role;
  bool writes;
  int argument;  ///< Its position among the arguments, from 1.
  Footprint footprint = {};
  std::size_t further[2] = {};  ///< A tensor's extents after `rows` and `cols`.
  OldValues oldValues = OldValues::Replaced;
  bool isFused = false;  ///< Whether an expression reads it.
  /// Whether the call must work on a copy of it, because it shares elements with another operand.
  bool needsCopy = false;
  std::int8_t rank = 0;  ///< The dimensions of a whole container or a block; 0 for an iterator.
  const BlockShape* block = nullptr;  ///< If set, the extents above are this block's.

  /// The elements of the container, or of the block.
  std::size_t size() const { return block != nullptr ? block->size() : buffer->size(); }
};

/// The index space: iteration e has the row-major position `offset + e`.
struct Grid {
  int rank = 1;
  std::size_t extents[4] = {};
  std::size_t offset = 0;
  bool isTransposed = false;          ///< Whether messages give the two indices in the other order.
  const BlockShape* block = nullptr;  ///< If set, an index is a position in this block's container.

  std::size_t columns() const { return extents[rank - 1]; }
};

/// The index space of a call that iterates over the operand `driver` with stride 1.
inline Grid gridOf(const Operand& driver, int rank) {
  return {rank,
          {driver.rows, driver.cols, driver.further[0], driver.further[1]},
          static_cast<std::size_t>(driver.offset),
          false,
          driver.block};
}

struct Call;
class Collective;

/// The PRNG state at which a call's random draws begin. They are reserved when the first task asks
/// for it, so a call that is rejected earlier consumes none.
class RandomOrigin {
 public:
  explicit RandomOrigin(std::uint64_t drawsInCall = 0) : drawsInCall_(drawsInCall) {}

  std::uint64_t get(const Call& call) const;

 private:
  std::uint64_t drawsInCall_;
  // Only the calling thread makes a task's source.
  mutable bool isReserved_ = false;
  mutable std::uint64_t state_ = 0;
};

/// The iterations [lo, hi) that this rank computes in a collective call.
struct RankPartition {
  std::size_t lo = 0, hi = 0;
  Collective* collective = nullptr;  ///< Null unless the call is collective.
};

/// What `Auto` can still do if a call turns out to be too slow for the one core on which it began.
enum class Remedy : unsigned char {
  None,         ///< The primitive must know its threads from the start.
  MoreThreads,  ///< They compute the rest.
  StartOver,    ///< That, or a GPU computes it all: the primitive may stop at any iteration.
};

/// Mixes the magnitude of `arg` into `hash`, if it is an integer and so may be a loop's count.
template <class Arg>
void noteMagnitude([[maybe_unused]] std::size_t& hash, [[maybe_unused]] const Arg& arg) {
  if constexpr (std::is_integral_v<Arg>) {
    hash = 67 * hash + static_cast<std::size_t>(__builtin_clzll(static_cast<std::size_t>(arg) | 1));
  }
}

/// One call of a skeleton, with all types erased. It refers to its settings and operands, which
/// must outlive it. One of the `layOut` functions completes it before it goes to the driver.
struct Call {
  /// GCC would clear an aggregate of this size by `rep stos`, which takes a fifth of a small call.
  Call(const Settings& ofSkeleton, GpuSupport support, std::span<Operand> all,
       const Grid& space = {}, std::size_t count = 0)
      : settings(ofSkeleton), gpu(support), operands(all), grid(space), iterations(count) {}

  bool isShared() const { return rankPartition.collective != nullptr; }
  /// The iterations that this process runs.
  std::size_t lo() const { return rankPartition.lo; }
  std::size_t hi() const { return isShared() ? rankPartition.hi : iterations; }

  const Settings& settings;
  GpuSupport gpu;
  std::span<Operand> operands;  ///< Outputs, then element-wise inputs, then the others.
  Grid grid;
  std::size_t iterations;
  /// Whether the function may read an output's old values by other means, such as a captured
  /// reference.
  bool needsOldOutputs = false;
  std::size_t grain = 1;              ///< Partitions begin at multiples of this.
  std::size_t callsPerIteration = 1;  ///< Calls of the user function.
  std::size_t readsInCall = 0;        ///< Extra work in each function call, in elements read.
  const RandomOrigin* random = nullptr;
  RankPartition rankPartition = {};
  /// If set, a failure leaves the outputs as they are until this says that writing has begun.
  const bool* hasBegunWriting = nullptr;
  /// Whether ranks get partitions although the settings keep the call undivided. Each rank's
  /// partition is then undivided.
  bool splitsAmongRanks = false;
  /// Whether this is only the first iterations of a call, on copies, which the tuner times.
  bool isSample = false;
  Remedy remedy = Remedy::MoreThreads;
  /// Whether a capture, a uniform or an element points to memory that was made for a device.
  bool holdsDevicePointer = false;
  std::size_t integers = 0;           ///< The uniforms, by `noteMagnitude`.
  const char* expressions = nullptr;  ///< Names their types, if there are any.
};

/// An extent that `setDefaultSize` was not given.
inline constexpr std::size_t kUnsetExtent = std::size_t{1} << 63;
inline constexpr std::size_t kOneIteration[] = {1};

// Each of these checks the operands, throws ShapeError if they do not fit, and otherwise completes
// the call: its iterations, its grid and the footprints.

/// The call iterates over its first operand, up to `last` if that is not null. `strides` has a
/// value for each operand whose role is Element.
void layOutByOperand(Call& call, const Operand* last, const int* strides);
/// The call iterates over a grid whose `extents` come from `setDefaultSize`.
void layOutByGrid(Call& call, const std::size_t* extents);
/// One iteration for each row, or column, of the second operand, with its result in the first. A
/// third operand, if any, is a vector as long as one row or column.
void layOutLines(Call& call);
/// One iteration for each element of the first operand, which the call reorders, as it does the
/// others.
void layOutSort(Call& call);

/// For skeletons that `||` has joined, which must not ignore the end of one's operand.
void checkEqualLengths(const Call& call);
/// For a skeleton whose `setting` would be lost if it were joined to another.
[[noreturn]] void throwCannotJoin(const Settings& settings, const char* setting);
/// Throws ShapeError for a negative count of `m ^ count`.
std::size_t checkedRepeats(const Settings& settings, long long count);
[[noreturn]] void throwUnfitStart(const Settings& settings, long double start);

// The next two are for a call whose iterations are set, and which has an expression among its
// inputs.

/// An expression has an index space of its own, and its inputs have stride 1.
void layOutOnGrid(const Call& call, const Grid& grid, Operand& operand);
/// Completes the layout, once the call has all operands of its expressions.
void finishFused(const Call& call);
[[noreturn]] void throwEndedInput(const Settings& settings, int argument);
[[noreturn]] void throwStridedExpression(const Settings& settings);

/// Throws ShapeError for a stride of 0, or one that an `int` cannot hold.
int checkedStride(const Settings& settings, std::size_t position, long long stride);

[[noreturn]] void throwStridedProduct(const Settings& settings);
[[noreturn]] void throwEmptyFold(const Settings& settings);
[[noreturn]] void throwNotScatterOperator(const Settings& settings);

struct Violation;
[[noreturn]] void throwFromOperator(const Settings& settings, const Violation& violation);

}  // namespace skepu::detail
