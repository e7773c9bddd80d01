#include "exec/stream.hpp"

#include <algorithm>
#include <utility>

#include "memory/eviction.hpp"

namespace skepu::detail {
namespace {

// One each for the upload, the kernel and the download, and one so that they need not keep step.
constexpr std::size_t kBuffers = 4;
// The first upload and the last download overlap with nothing, so chunks are short: as long as
// hides the cost of queueing them, and longer only to have enough steps to fill a GPU.
constexpr std::size_t kUsualBytes = 33 << 20;
constexpr std::size_t kMostChunkBytes = 257 << 20;
constexpr std::size_t kEnoughSteps = 1 << 17;

}  // namespace

Stream::Stream(const Call& call, const Part& part, std::span<const std::shared_ptr<Window>> windows)
    : part_(part), leastSteps_(grainOf(call).steps), rows_(grainOf(call)) {
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (windows[i] || touched(operand.footprint, part.lo, part.hi).empty()) continue;
    const auto same = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return coincide(*slot.operand, operand); });
    Slot& slot = same != slots_.end() ? *same : slots_.emplace_back(Slot{&operand});
    if (operand.footprint.period != 1) rows_ = grainOf(operand.footprint);
    slot.users.push_back(i);
    slot.isWritten |= operand.writes;
    slot.isRead |= !operand.writes || operand.role != Role::Element ||
                   operand.oldValues != OldValues::Replaced;
  }
}

Stream::~Stream() {
  pipeline_.reset();
  if (memory_ != nullptr) part_.place->deallocate(memory_, bytes());
}

std::size_t Stream::bytesFor(const Slot& slot, std::size_t steps) const {
  const bool sharesRows = slot.operand->footprint.period != 1;
  return bytesInChunk(*slot.operand, sharesRows ? steps : std::min(steps, part_.hi - part_.lo));
}

std::size_t Stream::bytesFor(std::size_t steps) const {
  std::size_t total = 0;
  for (const Slot& slot : slots_) total += bytesFor(slot, steps);
  return total;
}

std::pair<const Operand*, std::size_t> Stream::largestOperand() const {
  const auto bytesOf = [&](const Slot& slot) { return bytesFor(slot, leastSteps_); };
  const Slot& largest = *std::ranges::max_element(slots_, {}, bytesOf);
  return {largest.operand, bytesOf(largest)};
}

std::size_t Stream::stepsFor(std::size_t room) const {
  std::size_t steps = rows_.steps;
  if (bytesFor(steps) > room) {  // Each chunk then uploads its row again, so they had best be few.
    for (steps = 1; 2 * steps < rows_.steps && bytesFor(2 * steps) <= room;) steps *= 2;
    return steps;
  }
  for (; steps < part_.hi - part_.lo; steps *= 2) {
    const std::size_t most = steps < kEnoughSteps ? kMostChunkBytes : kUsualBytes;
    if (bytesFor(2 * steps) > std::min(most, room / kBuffers)) break;
  }
  return steps;
}

std::size_t Stream::chunkEnd(std::size_t lo) const {
  const std::size_t end = steps_ < rows_.steps ? std::min(lo + steps_, rows_.endOf(lo))
                                               : Grain{steps_, rows_.phase}.endOf(lo);
  return std::min(end, part_.hi);
}

bool Stream::allocate(std::size_t room) {
  steps_ = stepsFor(room);
  buffers_ = std::min(kBuffers, room / bytesFor(steps_));
  do {
    memory_ = part_.place->allocate(bytes());
  } while (memory_ == nullptr && evictOne(*part_.place));
  return memory_ != nullptr;
}

bool Stream::packsBands() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return isBanded(*slot.operand); });
}

void Stream::start(std::span<void*> origins) {
  origins_ = origins;
  for (Slot& slot : slots_) {
    const auto copies = stateOf(*slot.operand).lock();
    slot.isPinned =
        copies->prepareToStream(*part_.place, touched(slot.operand->footprint, part_.lo, part_.hi));
    slot.host = copies->host();
  }
  pipeline_.emplace(*part_.place, buffers_);
}

void Stream::push(std::size_t lo, std::size_t hi, bool writes, FunctionRef<void()> launch) {
  std::vector<Transfer> uploads;
  std::vector<Transfer> downloads;
  std::byte* room = memory_ + pipeline_->nextBuffer() * bytesFor(steps_);
  for (const Slot& slot : slots_) {
    const Footprint& footprint = slot.operand->footprint;
    const std::size_t size = stateOf(*slot.operand).elementSize();
    const Interval range = touched(footprint, lo, hi);
    const std::size_t firstByte = Window::firstByteOf(range, size);
    for (const std::size_t user : slot.users) origins_[user] = before(room, firstByte);

    Transfer transfer{slot.host + range.begin * size, room + (range.begin * size - firstByte),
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
      transfer.runs = hi - lo;
      transfer.hostPitch = transfer.devicePitch = magnitude(footprint.stride) * size;
    }
    if (slot.isWritten && writes && !range.empty()) downloads.push_back(transfer);
    room += bytesFor(slot, steps_);
  }
  pipeline_->push(std::move(uploads), launch, std::move(downloads));
}

}  // namespace skepu::detail
