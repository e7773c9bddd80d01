// Collective operations that report errors and mismatched calls instead of hanging.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cluster/digest.hpp"
#include "cluster/status_exchange.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// An operation that all ranks perform together. A rank waits for others only in `agree`, or for
/// messages that were agreed on just before, so no rank can be left waiting.
class Collective {
 public:
  using Describe = FunctionRef<std::string()>;

  /// `digest` has all that must be equal on every rank, besides `what`.
  explicit Collective(const char* what, Digest digest = {})
      : what_(what), digest_(digest.add(what).value()) {}
  /// The same where the description is only worth making for an error.
  Collective(Describe describe, Digest digest) : describe_(describe), digest_(digest.value()) {}

  /// Runs `body`, which must not return before it has called `agree`. If it throws, the other ranks
  /// throw the same from their next `agree`. A skeleton call inside it is local to this rank.
  void run(FunctionRef<void()> body);

  /// Waits for all ranks. Throws if one has failed, or ClusterError if one is in another
  /// collective.
  void agree();
  /// The same, and joins the `bytes` of all ranks, in order.
  void agree(Bytes& bytes, Join join);

  /// Records that this rank has changed data. After a failure, `hasAnyWritten` tells if any rank
  /// has.
  void noteWriting() { hasWritten_ = true; }
  bool hasAnyWritten() const { return hasWritten_; }

  /// Rank 0 can tell the others one bit at no cost: after `agree`, all have its value.
  bool flag = false;

 private:
  void answer(std::uint32_t failed, Bytes& bytes, Join join);
  [[noreturn]] void throwStrayed(std::size_t rank) const;

  const char* what_ = nullptr;
  std::optional<Describe> describe_;
  std::uint64_t digest_;
  bool hasWritten_ = false, hasThrown_ = false;
};

}  // namespace skepu::detail
