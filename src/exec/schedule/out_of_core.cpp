#include "exec/schedule/out_of_core.hpp"

#include <algorithm>
#include <utility>

#include "memory/eviction.hpp"

namespace skepu::detail {
namespace {

// One each for the upload, the kernel and the download, and one spare, so that a slow stage does
// not stall the others at once.
constexpr std::size_t kBuffers = 4;
// The first upload and the last download overlap with nothing, so chunks are short: just long
// enough to hide the cost of queueing them, and longer only to have enough iterations to fill a
// GPU.
constexpr std::size_t kUsualBytes = 33 << 20;
constexpr std::size_t kMostChunkBytes = 257 << 20;
constexpr std::size_t kEnoughIterations = 1 << 17;

/// Whether each of the `coarse` groups begins where one of the `fine` ones does.
bool linesUp(Grain coarse, Grain fine) {
  return coarse.iterations % fine.iterations == 0 && coarse.phase % fine.iterations == fine.phase;
}

}  // namespace

OutOfCorePipeline::OutOfCorePipeline(const Call& call, const Partition& partition,
                                     std::span<const std::shared_ptr<DeviceSlice>> slices)
    : partition_(partition), leastIterations_(grainOf(call).iterations), rows_(grainOf(call)) {
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (slices[i] || touched(operand.footprint, partition.lo, partition.hi).empty()) continue;
    const auto same = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return coincide(*slot.operand, operand); });
    Slot& slot = same != slots_.end() ? *same : slots_.emplace_back(Slot{&operand});
    // Chunks follow the longest rows, or those of an output if the two do not line up.
    const Grain own = grainOf(operand.footprint);
    if (own.iterations > rows_.iterations && (leastIterations_ == 1 || linesUp(own, grainOf(call))))
      rows_ = own;
    slot.users.push_back(i);
    slot.isWritten |= operand.writes;
    slot.isRead |= !operand.writes || operand.role != Role::Element ||
                   operand.oldValues != OldValues::Replaced;
  }
}

OutOfCorePipeline::~OutOfCorePipeline() {
  pipeline_.reset();
  if (memory_ != nullptr) partition_.location->deallocate(memory_, bytes());
}

std::size_t OutOfCorePipeline::bytesFor(const Slot& slot, std::size_t iterations) const {
  const Grain own = grainOf(slot.operand->footprint);
  if (own.iterations == 1)
    return bytesInChunk(*slot.operand, std::min(iterations, partition_.hi - partition_.lo));
  // Unless the chunks follow its rows, one may begin in the middle of a row.
  const bool isFollowed = own.iterations == rows_.iterations && own.phase == rows_.phase;
  return bytesInChunk(*slot.operand, iterations + (isFollowed ? 0 : own.iterations));
}

std::size_t OutOfCorePipeline::bytesFor(std::size_t iterations) const {
  std::size_t total = 0;
  for (const Slot& slot : slots_) total += bytesFor(slot, iterations);
  return total;
}

std::pair<const Operand*, std::size_t> OutOfCorePipeline::largestOperand() const {
  const auto bytesOf = [&](const Slot& slot) { return bytesFor(slot, leastIterations_); };
  const Slot& largest = *std::ranges::max_element(slots_, {}, bytesOf);
  return {largest.operand, bytesOf(largest)};
}

std::size_t OutOfCorePipeline::iterationsFor(std::size_t freeBytes) const {
  std::size_t iterations = rows_.iterations;
  if (bytesFor(iterations) > freeBytes) {
    // Not even one row fits. Each chunk uploads its row again, so make the chunks few.
    for (iterations = leastIterations_;
         2 * iterations < rows_.iterations && bytesFor(2 * iterations) <= freeBytes;)
      iterations *= 2;
    return iterations;
  }
  for (; iterations < partition_.hi - partition_.lo; iterations *= 2) {
    const std::size_t most = iterations < kEnoughIterations ? kMostChunkBytes : kUsualBytes;
    if (bytesFor(2 * iterations) > std::min(most, freeBytes / kBuffers)) break;
  }
  return iterations;
}

std::size_t OutOfCorePipeline::chunkEnd(std::size_t lo) const {
  const std::size_t end = iterations_ < rows_.iterations
                              ? std::min(lo + iterations_, rows_.endOf(lo))
                              : Grain{iterations_, rows_.phase}.endOf(lo);
  return std::min(end, partition_.hi);
}

bool OutOfCorePipeline::allocate(std::size_t freeBytes) {
  iterations_ = iterationsFor(freeBytes);
  buffers_ = std::min(kBuffers, freeBytes / std::max<std::size_t>(bytesFor(iterations_), 1));
  do {
    memory_ = partition_.location->allocate(bytes());
  } while (memory_ == nullptr && evictOne(*partition_.location));
  return memory_ != nullptr;
}

bool OutOfCorePipeline::packsBands() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return isBanded(*slot.operand); });
}

void OutOfCorePipeline::start(std::span<void*> origins) {
  origins_ = origins;
  for (Slot& slot : slots_) {
    const auto copies = stateOf(*slot.operand).lock();
    slot.isPinned = copies->prepareForOutOfCore(
        *partition_.location, touched(slot.operand->footprint, partition_.lo, partition_.hi));
    slot.host = copies->host();
  }
  pipeline_.emplace(*partition_.location, buffers_);
}

void OutOfCorePipeline::push(std::size_t lo, std::size_t hi, bool writes,
                             FunctionRef<void()> launch) {
  std::vector<Transfer> uploads;
  std::vector<Transfer> downloads;
  std::byte* chunk = memory_ + pipeline_->nextBuffer() * bytesFor(iterations_);
  for (const Slot& slot : slots_) {
    const Footprint& footprint = slot.operand->footprint;
    const std::size_t size = stateOf(*slot.operand).elementSize();
    const Interval range = touched(footprint, lo, hi);
    const std::size_t firstByte = DeviceSlice::firstByteOf(range, size);
    for (const std::size_t user : slot.users) origins_[user] = before(chunk, firstByte);

    Transfer transfer{slot.host + range.begin * size, chunk + (range.begin * size - firstByte),
                      range.size() * size};
    transfer.isPinned = slot.isPinned;
    if (hi - lo < footprint.pitch) {  // A band is packed.
      transfer.run = transfer.devicePitch = (hi - lo) * size;
      transfer.runs = footprint.rows;
      transfer.hostPitch = footprint.pitch * size;
    }
    if (slot.isRead && !range.empty()) uploads.push_back(transfer);
    if (magnitude(footprint.stride) > footprint.width) {  // The gaps may be another output's.
      transfer.run = footprint.width * size;
      transfer.runs = divideUp(range.size(), magnitude(footprint.stride));
      transfer.hostPitch = transfer.devicePitch = magnitude(footprint.stride) * size;
    }
    if (slot.isWritten && writes && !range.empty()) downloads.push_back(transfer);
    chunk += bytesFor(slot, iterations_);
  }
  pipeline_->push(std::move(uploads), launch, std::move(downloads));
}

}  // namespace skepu::detail
