#include "tune/calls/call_trial.hpp"

#include <algorithm>
#include <cmath>

#include "exec/call/load.hpp"
#include "runtime/job_limits.hpp"
#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

/// The largest sample. It far exceeds any cache, so larger calls can be extrapolated from it.
double mostSampleBytes() {
  return std::min<double>(512 << 20, static_cast<double>(hostMemory()) / 16);
}

}  // namespace

Interval sampledPartOf(const Operand& operand, Form form, std::size_t size) {
  // A smaller matrix may have a longer side, but no side is longer than its size.
  if (foldsLines(form)) return {0, std::min(operand.buffer->size(), size)};
  return touched(operand.footprint, 0, size);
}

CallTrial::CallTrial(const Call& call, Pattern& pattern,
                     FunctionRef<void(const Option&, std::size_t)> onPrepare, std::size_t mostSize)
    : real_(call),
      form_(pattern.form),
      pattern_(pattern),
      onPrepare_(onPrepare),
      settings_(call.settings),
      largest_(std::min(sizeOf(call, form_), mostSize)),
      call_{settings_, call.gpu, {}, call.grid} {
  call_.needsOldOutputs = call.needsOldOutputs;
  call_.grain = call.grain;
  call_.callsPerIteration = call.callsPerIteration;
  call_.readsInCall = call.readsInCall;
  settings_.options.debugLevel = 0;
  call_.isSample = true;
  const double most = loadAt(1).bytes + mostSampleBytes();
  while (loadAt(largest_).bytes > most) largest_ = floorPowerOfTwo(largest_ - 1);
  largeCopies_ = copiesFor(largest_);
}

/// A copy has the indices of the original, and takes memory only for those that get filled.
CallTrial::CopyList CallTrial::copiesFor(std::size_t size) const {
  std::vector<Operand> operands;
  shrunk(size, operands);
  CopyList copies;
  for (const Operand& operand : operands) {
    const auto same = std::ranges::find_if(operands, [&](const Operand& other) {
      return &other == &operand || (coincide(other, operand) && !other.writes && !operand.writes);
    });
    const auto position = static_cast<std::size_t>(same - operands.begin());
    if (position != copies.size()) {
      copies.push_back(copies[position]);
      continue;
    }
    const std::size_t end = sampledPartOf(operand, form_, size).end;
    copies.push_back(std::make_shared<Copy>());
    if (operand.footprint.width == 0) continue;
    // The first tiles of a sparse matrix may touch nothing of an operand that is not empty.
    copies.back()->buffer =
        Buffer::uninitialised(std::max<std::size_t>(end, 1), stateOf(operand).elementSize());
  }
  return copies;
}

Call CallTrial::shrunk(std::size_t size, std::vector<Operand>& operands) const {
  operands.assign(real_.operands.begin(), real_.operands.end());
  Call call = call_;
  call.operands = operands;
  call.iterations = size;
  if (!foldsLines(form_)) return call;
  // The matrix keeps its proportions, on which the primitive's algorithm depends.
  Operand& matrix = operands[1];
  const double scale =
      std::sqrt(static_cast<double>(size) / static_cast<double>(sizeOf(real_, form_)));
  const bool isTall = matrix.rows >= matrix.cols;
  std::size_t& shorter = isTall ? matrix.cols : matrix.rows;
  std::size_t& longer = isTall ? matrix.rows : matrix.cols;
  // A short side stays as it is, as far as the size allows.
  const auto scaled = static_cast<std::size_t>(static_cast<double>(shorter) * scale);
  shorter = std::min({shorter, std::max<std::size_t>(ceilPowerOfTwo(scaled), 32), size});
  longer = std::min(longer, size / shorter);
  matrix.footprint = form_ == Form::Rows
                         ? Footprint{0, static_cast<std::ptrdiff_t>(matrix.cols), matrix.cols}
                         : columnsFrom(0, matrix.rows, matrix.cols);
  call.iterations = form_ == Form::Rows ? matrix.rows : matrix.cols;
  if (operands.size() > 2) {
    operands[2].footprint.width = form_ == Form::Rows ? matrix.cols : matrix.rows;
  }
  return call;
}

Load CallTrial::loadAt(std::size_t size) const {
  std::vector<Operand> operands;
  const Call call = shrunk(size, operands);
  return loadOf(call, form_);
}

bool CallTrial::usesUpItsData() const { return std::ranges::any_of(real_.operands, isUpdated); }

void CallTrial::fill(std::size_t operand) {
  const Operand& real = real_.operands[operand];
  Copy& copy = *copies_[operand];
  const Interval range = touched(operands_[operand].footprint, 0, call_.iterations);
  if (range.empty() || (real.writes && !isUpdated(real))) return;
  IntervalSet missing;
  missing.add(hull(range, copy.filled));
  if (!real.writes) missing.remove(copy.filled);
  copy.filled = hull(range, copy.filled);
  const auto source = stateOf(real).inspect();
  const auto target = BufferState::of(copy.buffer).lockFor(copy.filled);
  missing.forEachPart(real.writes ? range : copy.filled, [&](Interval piece) {
    source->checkNotLost(piece);
    source->readInto(target->host() + target->bytes({0, piece.begin}), piece);
    target->markWritten(piece, nullptr);
  });
}

/// Whether the sample fits the devices' free memory. It may evict other data only to get an eighth
/// of a device, plus the operands that must be whole.
bool CallTrial::fitsDevices() const {
  return std::ranges::all_of(split(call_, choice_), [&](const Partition& partition) {
    if (partition.location == nullptr) return true;
    const std::size_t memory = partition.location->info().memory;
    const std::size_t least = std::min(bytesToHold(call_, 0, 1) + memory / 8, memory);
    return bytesToHold(call_, partition.lo, partition.hi) <=
           std::max(memory - partition.location->bytesInUse(), least);
  });
}

bool CallTrial::prepare(const Option& option, std::size_t size) {
  if (prepared_ != std::pair(option, size)) {
    prepared_.reset();
    onPrepare_(option, size);
    call_.iterations = shrunk(size, operands_).iterations;
    call_.operands = operands_;
    choice_ = choiceFor(call_, settings_.spec(), option);
    choice_.speeds = speeds_.empty() ? nullptr : speeds_.data();
    // Each sample starts from the host, since a split would follow the last one's data.
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      if (mustBeWhole(operands_[i]) && !operands_[i].writes) continue;
      copies_[i]->buffer.preferHost();
      copies_[i]->buffer.releaseDevices();
    }
    // A small sample gets storage like that of a small container, which has no huge pages.
    constexpr double kMostSmallBytes = 8 << 20;
    copies_ = loadAt(size).bytes <= kMostSmallBytes ? copiesFor(size) : largeCopies_;
    for (std::size_t i = 0; i < operands_.size(); ++i) operands_[i].buffer = &copies_[i]->buffer;
    if (!fitsDevices()) return false;
    prepared_ = {option, size};
  }
  for (std::size_t i = 0; i < operands_.size(); ++i) fill(i);
  if (usesUpItsData()) const Execution movesTheData(call_, choice_, split(call_, choice_));
  return true;
}

void CallTrial::setSpeeds(std::span<const float> speeds) {
  speeds_.assign(speeds.begin(), speeds.end());
  prepared_.reset();
}

std::vector<std::size_t> CallTrial::iterationsByDevice() const {
  std::vector<std::size_t> iterations(deviceList().devices.size());
  for (const Partition& partition : split(call_, choice_)) {
    if (partition.location != nullptr)
      iterations[partition.location->index()] += partition.hi - partition.lo;
  }
  return iterations;
}

}  // namespace skepu::detail
