#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "exec/halos.hpp"
#include "exec/split.hpp"
#include "exec/stream.hpp"
#include "memory/room.hpp"

namespace skepu::detail {

/// What a call could not do without, and could not get.
struct Shortage {
  const Device* device;
  const Operand* operand;  ///< The one that needs most.
  std::size_t bytes;       ///< For that operand.
  std::size_t total;       ///< For all that must be on the device at one time.
};

/// Where each part of a call finds each operand: in a window on its device, or in the host's
/// storage, which a device reaches through a Stream.
class Placement {
 public:
  /// `parts` may later shrink, before a further `prepare`.
  Placement(const Call& call, const Parts& parts, std::pmr::memory_resource& memory)
      : call_(call),
        parts_(parts),
        memory_(memory),
        origins_(entry(parts.size(), 0), nullptr, &memory),
        windows_(origins_.size(), &memory),
        holds_(&memory) {}
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() { reset(); }

  /// Whether every part is on a device that has all of its operands already, as in a loop of calls.
  /// Then nothing more is needed.
  bool takeIfReady();
  /// Makes room for everything, and then moves what is missing. After a shortage or an exception
  /// no container's contents have changed, and nothing is held.
  std::optional<Shortage> prepare(bool mayStream);

  std::span<void*> origins(std::size_t part);
  /// Null unless the part is streamed.
  Stream* stream(std::size_t part) const {
    return streams_.empty() ? nullptr : streams_[part].get();
  }
  /// Waits for what the streams still have under way.
  void closeStreams() { streams_.clear(); }

  /// While these are under way, a part may compute only its interior.
  const Halos& halos() const { return halos_; }
  void endHalos();

  /// Before, and after, the parts write.
  void beginHostWrites();
  void recordWrites();
  /// In place of that, where they have failed: records the operands that keep their values.
  void recordFailure() noexcept;

 private:
  /// Which operands get windows. Those that do not are streamed.
  enum class Windows { All, WholeOrPresent, Whole };

  void reset();
  void release();
  std::optional<Shortage> reserve(Device& device, Windows which);
  bool getsWindow(const Part& part, const Operand& operand, Windows which) const;
  /// `room` is for each of the device's parts.
  std::optional<Shortage> openStreams(Device& device, std::size_t room);
  std::optional<Shortage> fetch(std::size_t operand);
  bool startHalos(std::size_t operand, const Copies& copies);
  auto windowsOf(std::size_t operand) const {
    return [=, this](std::size_t part) -> const Window& { return *windows_[entry(part, operand)]; };
  }
  std::shared_ptr<Window> readyWindow(const Part& part, const Operand& operand) const;
  void holdOnHost(const Part& part, const Operand& operand, Copies& copies);
  void record(std::size_t i);

  std::size_t entry(std::size_t part, std::size_t operand) const {
    return part * call_.operands.size() + operand;
  }

  const Call& call_;
  const Parts& parts_;
  std::pmr::memory_resource& memory_;
  // For each part, one entry for each operand.
  std::pmr::vector<void*> origins_;
  std::pmr::vector<std::shared_ptr<Window>> windows_;
  std::pmr::vector<std::pair<BufferState*, HostHold>> holds_;
  std::vector<std::unique_ptr<Stream>> streams_;  // Empty, or one for each part.
  Halos halos_;  // Last, so that its copies end before the windows go.
};

}  // namespace skepu::detail
