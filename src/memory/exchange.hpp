// Moving elements between ranks.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "memory/buffer_state.hpp"

namespace skepu::detail {

/// The messages that give each rank what it lacks of some arrays. It belongs to a Collective,
/// in which all ranks `add` the same, `prepare`, agree, and then `start`. Only one exists at a
/// time.
class Exchange {
 public:
  /// Calls `visit` on the intervals that `rank` needs.
  using Needs = FunctionRef<void(std::size_t rank, FunctionRef<void(Interval)> visit)>;

  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  /// The other ranks count on the messages, even if this one has failed.
  ~Exchange();

  /// Once for each array.
  void add(BufferState& state, Needs needs);
  /// Whether no rank lacks anything.
  bool isEmpty() const { return lists_.arrivals.empty(); }

  /// Does everything that may fail. If MPI is CUDA-aware, messages bypass the host: those that are
  /// sent from a device, and those for a slice on `device`, which may be null.
  void prepare(Device* device);
  void start();
  /// Lets MPI make progress on the messages, without waiting.
  void nudge() const;
  void finish();

  // Between `prepare` and `finish`.
  bool isReceiving(const BufferState& state, Interval range) const;
  bool isSendingOrReceiving(const BufferState& state) const;

 private:
  /// An interval of an array that `rank` is to receive.
  struct Arrival {
    BufferState* state;
    std::size_t rank;  ///< In a Message, the other one.
    Interval range;
  };
  /// One send or receive of this rank, with its memory.
  struct Message : Arrival {
    std::byte* data = nullptr;
    /// If set, `data` lies in the DeviceBuffer, and is copied from or to this slice.
    std::shared_ptr<DeviceSlice> slice = nullptr;
    std::optional<HostHold> hold = {};  ///< Of the host's storage, while MPI uses it.

    std::size_t bytes() const { return range.size() * state->elementSize(); }
  };
  /// The only device memory that MPI gets. MPIs cannot share a memory pool's pages, so a slice will
  /// not do. They need the memory's GPU to be current, so it stays on the first device that uses
  /// it.
  struct DeviceBuffer {
    Device* device = nullptr;
    std::byte* memory = nullptr;
    std::size_t size = 0;

    /// False if `bytes` are too many to keep, or more than is free.
    bool reserve(std::size_t bytes);
  };
  /// Kept from one exchange to the next, so that a warm call allocates nothing.
  struct Lists {
    std::vector<Arrival> arrivals;  ///< On all ranks.
    std::vector<Message> outgoing, incoming;
    IntervalSet lacking;
    DeviceBuffer buffer;
  };

  static Lists& keptLists();
  void endMessages() noexcept;
  void route(const Directory& directory, const Arrival& arrival);
  void chooseSlices(Device* receiver);
  void placeInDeviceBuffer();
  void placeOnHost(Message& message, HostAccess access);
  /// Runs `calls` of MPI with the GPU of the messages current.
  void callMpi(FunctionRef<void()> calls) const;

  Lists& lists_ = keptLists();
  bool isUnderWay_ = false, usesDeviceBuffer_ = false;
};

/// Which ranks receive the elements in `gather`.
enum class GatherTo { EveryRank, FirstRank };
/// Brings `range` to every rank, or to rank 0 alone. It is collective.
void gather(const char* what, BufferState& state, Interval range, GatherTo to);

}  // namespace skepu::detail
