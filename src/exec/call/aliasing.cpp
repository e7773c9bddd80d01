#include "exec/call/aliasing.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "exec/call/footprint.hpp"
#include "exec/call/layout.hpp"

namespace skepu::detail {
namespace {

/// The bytes that an operand touches, as offsets that can be compared with another operand's: from
/// the start of their common buffer, or else as addresses in the program's memory.
struct InBytes {
  Interval extent;
  std::size_t first, width;
  std::ptrdiff_t stride;
};

InBytes inBytes(const Call& call, const Operand& operand, bool isSameBuffer) {
  const Interval range = touchedInAll(call, operand);
  if (range.empty()) return {};
  const BufferState& state = stateOf(operand);
  const void* memory = state.programsMemory();
  if (!isSameBuffer && memory == nullptr) return {};
  const std::size_t base = isSameBuffer ? 0 : reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t size = state.elementSize();
  return {{base + range.begin * size, base + range.end * size},
          base + operand.footprint.first * size,
          operand.footprint.width * size,
          operand.footprint.stride * static_cast<std::ptrdiff_t>(size)};
}

/// For two element-wise operands that overlap: whether no element of one meets any of the other.
bool interleave(const InBytes& a, const InBytes& b) {
  const std::ptrdiff_t period = std::gcd(a.stride, b.stride);
  const auto distance = static_cast<std::ptrdiff_t>(b.first - a.first);
  const auto ahead = static_cast<std::size_t>((distance % period + period) % period);
  return ahead >= a.width && ahead + b.width <= static_cast<std::size_t>(period);
}

/// Whether both are blocks of one container, and have no element in common.
bool areDisjointBlocks(const Operand& a, const Operand& b) {
  if (a.block == nullptr || b.block == nullptr || a.buffer != b.buffer) return false;
  const auto along = [](const BlockShape& block, int d) {
    return Interval{block.corner[d], block.corner[d] + block.extents[d]};
  };
  for (int d = 0; d < a.block->rank; ++d) {
    if (overlap(along(*a.block, d), along(*b.block, d)).empty()) return true;
  }
  return false;
}

bool isOutput(const Operand& operand) { return operand.writes && operand.role == Role::Element; }

bool coversItsContainer(const Call& call, const Operand& output) {
  return magnitude(output.footprint.stride) == 1 && call.iterations == output.buffer->size();
}

}  // namespace

void separate(const Call& call, Operand& written, Operand& other) {
  const bool isSameBuffer = written.buffer == other.buffer;
  const bool areElementwise = written.role == Role::Element && other.role == Role::Element &&
                              written.footprint.bounds == nullptr;
  // Inside an item, two blocks of one shape lie alike. Others may not.
  const bool hasSameItems =
      written.footprint.period == other.footprint.period &&
      (written.footprint.period == 1 ||
       (written.cols == other.cols && std::ranges::equal(written.further, other.further)));
  const bool isInPlace =
      areElementwise && isSameBuffer && written.footprint == other.footprint && hasSameItems;
  if (isInPlace && !other.writes) return;
  const InBytes a = inBytes(call, written, isSameBuffer);
  const InBytes b = inBytes(call, other, isSameBuffer);
  if (overlap(a.extent, b.extent).empty() || (areElementwise && interleave(a, b))) return;

  if (!other.writes) {
    const bool matchElementwise = areElementwise && a.first == b.first && a.stride == b.stride &&
                                  a.width == b.width && hasSameItems;
    // The one iteration of a Call reads and writes in the program's own order.
    const bool isSerial = isSameBuffer && call.iterations == 1 && written.role == Role::Whole &&
                          other.role == Role::Whole;
    other.needsCopy |= !matchElementwise && !isSerial;
  } else if (isOutput(other)) {
    // A block's gaps move with it, so one device could overwrite the results of another.
    if (areDisjointBlocks(written, other)) {
      refuse(call.settings, nameOf(written), " and ", nameOf(other),
             " are outputs, and each lies in the gaps of the other. Write these two blocks in "
             "separate calls.");
    }
    refuse(call.settings, nameOf(written), " and ", nameOf(other),
           " are outputs that share elements. Give each result elements of its own.");
  } else if (isOutput(written)) {
    // What the function stores through the proxy must stay, unless the results replace all of it.
    (isSameBuffer && coversItsContainer(call, written) ? other : written).needsCopy = true;
  } else if (!isSameBuffer) {
    refuse(call.settings, nameOf(written), " and ", nameOf(other),
           " wrap arrays that overlap, and the function may write both. Take one that it only "
           "reads by const reference, as in const skepu::Vec<T>&.");
  }
}

bool copyToScratch(const Call& call, std::optional<HostScratch>& scratch, void** origins) {
  constexpr std::size_t kMostBytes = 4 << 20;  // Scratch is never given back.
  const auto bytesToCopy = [&](const Operand& operand) -> Interval {
    Interval range = touchedHere(call, operand);
    if (!operand.needsCopy || range.empty()) return {};
    for (const Interval end : farEndsOf(operand.footprint, 0, call.iterations))
      range = hull(range, end);
    // A tuner's sample has no wrap-around halo.
    range.end = std::min(range.end, operand.buffer->size());
    const std::size_t size = stateOf(operand).elementSize();
    return {range.begin * size, range.end * size};
  };
  // The elements keep their alignment.
  const auto paddedSize = [](Interval bytes) {
    return (divideUp(bytes.end, kMaxAlignment) - bytes.begin / kMaxAlignment) * kMaxAlignment;
  };
  std::size_t total = 0;
  for (const Operand& operand : call.operands) {
    if (operand.needsCopy && (isOutput(operand) || call.isShared())) return false;
    total += paddedSize(bytesToCopy(operand));
  }
  if (total > kMostBytes) return false;
  std::byte* next = scratch.emplace(total).data();
  for (const Operand& operand : call.operands) {
    void*& origin = *origins++;
    const Interval bytes = bytesToCopy(operand);
    if (bytes.empty()) continue;
    std::byte* to = next + bytes.begin % kMaxAlignment;
    copyInParallel(to, static_cast<const std::byte*>(origin) + bytes.begin, bytes.size());
    origin = before(to, bytes.begin);
    next += paddedSize(bytes);
  }
  return true;
}

AliasCopies::Copy::Copy(const Call& call, const Operand& original)
    : Twin(*original.buffer), operand(original) {
  if (!overwrites(operand)) copyValues(touchedHere(call, operand));
}

AliasCopies::AliasCopies(const Call& call) : original_(call) {
  if (std::ranges::none_of(call.operands, &Operand::needsCopy)) return;
  operands_.assign(call.operands.begin(), call.operands.end());
  changed_.emplace(call).operands = operands_;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (!operand.needsCopy || touchedHere(call, operand).empty()) continue;
    const auto same = std::ranges::find_if(copies_, [&](const Copy& copy) {
      return coincide(copy.operand, operand) && !copy.operand.writes && !operand.writes;
    });
    operands_[i].buffer =
        &(same != copies_.end() ? *same : copies_.emplace_back(call, operand)).buffer;
  }
}

void AliasCopies::putOutputsBack() const {
  for (const Copy& copy : copies_) {
    if (!isOutput(copy.operand)) continue;
    const Interval range = touchedHere(original_, copy.operand);
    const auto results = BufferState::of(copy.buffer).lock();
    const auto copies = stateOf(copy.operand).lockFor(range);
    if (hasGaps(copy.operand)) {
      results->fetchToHost(range);
      copies->fetchToHost(range);
      copies->overwriteEvery(magnitude(copy.operand.footprint.stride), copy.operand.footprint.width,
                             range, results->host() + results->bytes({0, range.begin}));
      copies->returnToProgram(range);
    } else {
      copies->takeFrom(*results, range, range.begin);
    }
  }
}

}  // namespace skepu::detail
