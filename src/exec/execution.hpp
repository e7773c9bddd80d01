#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <vector>

#include "exec/split.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

/// One call in progress: its parts, with their data made ready, and whatever they hold.
class Execution {
 public:
  /// Splits the call and moves its data. If that throws, no container's contents have changed.
  Execution(const Call& call, const Choice& choice);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() = default;

  std::size_t partCount() const { return parts_.size(); }
  Share share(std::size_t part) const;

  /// Calls `compute` for each part, in its place, and records what the parts wrote. If one throws,
  /// all that the call was writing is marked as lost.
  void run(FunctionRef<void(std::size_t part)> compute);

  /// Memory that lasts as long as the call. A usual call takes none from the heap.
  std::pmr::memory_resource& memory() { return memory_; }

 private:
  struct Release {
    void operator()(Workspace* workspace) const { workspace->release(); }
  };

  void prepare();
  bool takeReadyWindows();
  void reserve(const Part& part, const Operand& operand);
  void fetch(std::size_t part, std::size_t operand);
  void releaseUnusedWindows();
  void forEachWrite(std::size_t part, FunctionRef<void(Copies&, Interval, const Window*)> visit);
  void recordWrites(std::size_t part);
  void report() const;

  const Call& call_;
  Choice choice_;
  alignas(std::max_align_t) std::array<std::byte, 1024> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::vector<Part> parts_{&memory_};
  std::pmr::vector<std::unique_ptr<Workspace, Release>> workspaces_{&memory_};
  // For each part, one entry for each operand.
  std::pmr::vector<void*> origins_ = std::pmr::vector<void*>(&memory_);  // Braces would list it.
  std::pmr::vector<std::shared_ptr<Window>> windows_{&memory_};
};

/// In a handler: records that the current exception has spoilt all that the call was writing.
void markOutputsLost(const Call& call);

}  // namespace skepu::detail
