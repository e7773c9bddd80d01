// The pool from which calls take their Workspace on a GPU.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "device/cuda/memory_pool.hpp"
#include "skepu/device/workspace.hpp"

namespace skepu::detail {

/// The workspaces of one GPU. It grows to the largest number of concurrent calls.
class WorkspacePool {
 public:
  WorkspacePool(MemoryPool& memory, int architecture);
  ~WorkspacePool();

  Workspace* take();

 private:
  class Entry;

  MemoryPool& memory_;
  int architecture_;
  std::atomic<Entry*> atHand_ = nullptr;  // A free one, so that a lone thread takes no lock.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> all_;
  std::vector<Entry*> free_;
};

}  // namespace skepu::detail
