#include "exec/combine/target_accumulators.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "cluster/all_to_all.hpp"
#include "exec/call/layout.hpp"
#include "memory/reservation.hpp"
#include "skepu/host/scatter.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kPageLength = Accumulators::kPage;

void addFaults(ScatterFaults& all, const ScatterFaults& more) {
  for (int axis = 0; axis < 4; ++axis)
    all.outside[axis] = std::max(all.outside[axis], more.outside[axis]);
  all.axes |= more.axes;
  all.wrongRank = std::max(all.wrongRank, more.wrongRank);
  all.hasOverflowed |= more.hasOverflowed;
}

}  // namespace

TargetAccumulators::TargetAccumulators(const Settings& settings, const AccumulatedOutput& output)
    : settings_(settings),
      output_(output),
      layout_{{{output.operand.rows, output.operand.cols, output.operand.further[0],
                output.operand.further[1]},
               output.operand.size(),
               output.operand.rank},
              output.merger.stateBytes} {}

void TargetAccumulators::dropWaitingTerms() noexcept {
  try {
    if (waiting_) onDevices_[0].device->runAsCurrent([&] { waiting_.reset(); });
  } catch (...) {
    waiting_.reset();  // The device has failed, which its next use reports.
  }
}

void TargetAccumulators::clear() noexcept {
  dropWaitingTerms();
  for (const auto& [device, memory] : onDevices_) device->freeUncounted(memory);
  onDevices_.clear();
  onHost_.reset();
}

Accumulators TargetAccumulators::in(Location location) {
  if (location == nullptr) return (onHost_ ? *onHost_ : onHost_.emplace(layout_)).view();
  const auto viewOf = [&](std::byte* memory) {
    Accumulators view = layout_.at(memory);
    view.waiting = &waiting_;
    return view;
  };
  const OnDevice* known = std::ranges::find(onDevices_, location, &OnDevice::device);
  if (known != onDevices_.end()) return viewOf(known->memory);
  std::byte* memory = location->allocateUncounted(layout_.bytes());
  if (memory == nullptr) {
    throw outOfMemoryOn(*location, settings_.title(),
                        concat("the accumulators of ", nameOf(output_.operand), " need ",
                               byteSize(layout_.bytes())),
                        "Use a host back end, or Auto.");
  }
  onDevices_.push({location, memory});
  location->fill(memory, layout_.headerBytes(), std::array<std::byte, 1>{});
  return viewOf(memory);
}

Device* TargetAccumulators::onlyDevice() const {
  return !onHost_ && onDevices_.size() == 1 ? onDevices_[0].device : nullptr;
}

void TargetAccumulators::check() const {
  ScatterFaults all = onHost_ ? *onHost_->view().faults : ScatterFaults{};
  for (const auto& [device, memory] : onDevices_) {
    ScatterFaults faults;
    device->download(reinterpret_cast<std::byte*>(&faults), memory, sizeof(faults));
    addFaults(all, faults);
  }
  refuseFaults(all);
}

void TargetAccumulators::refuseFaults(const ScatterFaults& faults) const {
  const TargetShape& shape = layout_.shape;
  if (faults.wrongRank != 0) {
    refuse(settings_, "the function calls put with ", counted(faults.wrongRank, "position"),
           ", but ", nameOf(output_.operand), " has ",
           counted(static_cast<std::size_t>(shape.rank), "dimension"),
           ". Give one position for each, and then the value.");
  }
  if (faults.axes != 0) {
    const int axis = std::countr_zero(faults.axes);
    const std::size_t extent = shape.extents[axis];
    const std::string unit = shape.rank == 1 ? "element" : axis == 0 ? "row" : "column";
    refuse(settings_, "the function puts a term at position ",
           static_cast<long long>(faults.outside[axis]),
           shape.rank == 1 ? "" : concat(" in dimension ", "ijkl"[axis]), ", but ",
           nameOf(output_.operand), " has ",
           shape.rank <= 2 ? counted(extent, unit) : concat("size_", "ijkl"[axis], ' ', extent),
           ". ",
           extent == 0 ? "A call never resizes it: give it a size first."
                       : concat("Keep the position from 0 to ", extent - 1,
                                "; SKEPU_CHECKED names the iteration."));
  }
  if (faults.hasOverflowed != 0) {
    refuse(settings_, "an element of ", nameOf(output_.operand),
           " has got more than 2^32 - 1 terms, which its accumulator cannot hold. Put them in "
           "several calls.");
  }
}

void TargetAccumulators::mergeFrom(const OnDevice& from) {
  constexpr std::size_t kMostPagesAtOnce = 4096;
  const Accumulators to = in(nullptr), there = layout_.at(from.memory);
  std::vector<std::byte> isTouched(layout_.pages());
  from.device->download(isTouched.data(), reinterpret_cast<std::byte*>(there.isTouched),
                        isTouched.size());
  const host::ReusedMemory arrived(std::min(layout_.pages(), kMostPagesAtOnce) *
                                   layout_.pageBytes());
  for (std::size_t first = 0, end = 0; first < layout_.pages(); first = std::max(end, first + 1)) {
    const std::size_t limit = std::min(layout_.pages(), first + kMostPagesAtOnce);
    for (end = first; end < limit && isTouched[end] != std::byte{};) ++end;
    if (end == first) continue;
    const std::size_t last = std::min(end * kPageLength, layout_.shape.size);
    const std::size_t bytes = (last - first * kPageLength) * layout_.stateBytes;
    from.device->download(
        arrived.data(), static_cast<std::byte*>(there.states) + first * layout_.pageBytes(), bytes);
    parallelFor(teamForBytes(bytes), first, end, [&](std::size_t page, std::size_t stop) {
      for (; page < stop; ++page) {
        host::mergeIntoPage(to, output_.merger, page * kPageLength,
                            arrived.data() + (page - first) * layout_.pageBytes(),
                            std::min(kPageLength, last - page * kPageLength));
      }
    });
  }
}

void TargetAccumulators::moveToHost() {
  if (waiting_) {
    Device& device = *onDevices_[0].device;
    const HeldWorkspace workspace(device.takeWorkspace());
    device.run([&] { std::exchange(waiting_, nullptr)->addTo(*workspace, in(&device)); });
  }
  for (const OnDevice& from : onDevices_) mergeFrom(from);
  for (const auto& [device, memory] : onDevices_) device->freeUncounted(memory);
  onDevices_.clear();
  refuseFaults(*in(nullptr).faults);
}

void TargetAccumulators::moveToOwners(const Call& store) {
  Collective& collective = *store.rankPartition.collective;
  const Accumulators own = in(nullptr);
  const std::size_t stateBytes = layout_.stateBytes;
  const std::size_t itemBytes = sizeof(std::size_t) + stateBytes;  // A position and its State.
  Bytes items;
  std::vector<std::size_t> bounds{0};
  std::size_t position = 0;
  for (const std::size_t end :
       fromAllRanks<std::size_t>(collective, std::array{store.rankPartition.hi})) {
    if (bounds.size() == rankInfo().rank + 1) position = end;
    for (; position < end; ++position) {
      if (own.isTouched[position / kPageLength] == 0) {
        position = std::min(position | (kPageLength - 1), end - 1);
        continue;
      }
      const std::span state(static_cast<const std::byte*>(own.states) + position * stateBytes,
                            stateBytes);
      if (std::ranges::all_of(state, [](std::byte any) { return any == std::byte{}; })) continue;
      kConcatenate(items, std::as_bytes(std::span(&position, 1)));
      kConcatenate(items, state);
    }
    bounds.push_back(items.size() / itemBytes);
  }

  const AllToAll messages(collective, std::move(bounds));
  Bytes arrived(messages.received().back() * itemBytes);
  messages.run(items.data(), arrived.data(), itemBytes);
  for (std::size_t at = 0; at < arrived.size(); at += itemBytes) {
    std::memcpy(&position, &arrived[at], sizeof(position));
    host::mergeIntoPage(own, output_.merger, position, &arrived[at + sizeof(position)], 1);
  }
  refuseFaults(*own.faults);
  collective.agree();
}

}  // namespace skepu::detail
