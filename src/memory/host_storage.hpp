#pragma once

#include <cstddef>

#include "memory/interval_set.hpp"

namespace skepu::detail {

class Device;

/// A buffer's memory on the host: ordinary, and pinned only for streaming. Large storage is mapped,
/// so its pages appear only where they are touched, and are huge pages where the system allows.
class HostStorage {
 public:
  HostStorage() = default;
  HostStorage(const HostStorage&) = delete;
  HostStorage& operator=(const HostStorage&) = delete;
  ~HostStorage();

  /// Either is called at most once.
  void allocate(std::size_t bytes);
  void adopt(void* memory, void (*release)(void*));

  /// Asks for huge pages within these bytes. Their ragged ends keep small ones, so that a rank
  /// takes no memory for its neighbours' shares. A lone process has asked for all.
  void willUse(std::size_t offset, std::size_t bytes);

  /// Has all threads fault in the pages of bytes that are about to be overwritten. Left to the
  /// copy, several threads would meet in each huge page, and each would clear one of its own.
  void populate(std::size_t offset, std::size_t bytes);

  /// Notes that `bytes` are about to be streamed, and says whether the storage is pinned. It is
  /// from its second pass on, since pinning costs about as much as one pass through the staging
  /// ring.
  bool pinForStreaming(Device& device, std::size_t bytes);

  std::byte* data() const { return data_; }
  /// Whether bytes that nobody has written are zero.
  bool startsZeroed() const { return mapping_ != nullptr; }
  /// Whether the memory is the user's, and outlives the buffer.
  bool isBorrowed() const { return data_ != nullptr && mapping_ == nullptr && release_ == nullptr; }

 private:
  std::byte* data_ = nullptr;
  void (*release_)(void*) = nullptr;
  void* mapping_ = nullptr;
  std::size_t mappingSize_ = 0;
  std::size_t mappedBytes_ = 0;  // From `data_` on.
  Interval hugePages_;
  std::size_t streamedBytes_ = 0;
  Device* pinnedBy_ = nullptr;
};

}  // namespace skepu::detail
