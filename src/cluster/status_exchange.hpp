// The status exchange, through which all ranks synchronise. Each contributes what it is doing,
// whether that has failed, and optionally some bytes. All get the same combined answer.
//
// A status exchange sends the same messages to the same ranks, whatever operation it belongs to. So
// ranks that are in different operations still complete it, and detect the mismatch, where MPI's
// own collectives would hang.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

using Bytes = std::vector<std::byte>;

inline Bytes bytesOfText(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

inline std::string textOfBytes(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Combines the bytes of a block of ranks with those of the next block. It must be associative.
using Join = FunctionRef<void(Bytes& left, std::span<const std::byte> right)>;

inline constexpr auto kConcatenate = [](Bytes& left, std::span<const std::byte> right) {
  left.insert(left.end(), right.begin(), right.end());
};

/// The status of one rank, or the combined status of a block of consecutive ranks.
struct Answer {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint64_t digest;           ///< Of what the first of them is doing.
  std::uint32_t failed = kNone;   ///< The first that has failed. The bytes are then its failure.
  std::uint32_t strayed = kNone;  ///< The first that is doing something else. The bytes are void.
  bool hasWritten = false;        ///< Whether any has.
  bool isFlagged = false;         ///< Whether the first of them has raised its flag.
};

/// Gives the answer of all ranks, and leaves their joined bytes in `bytes`. It takes about log2 of
/// their number in rounds. If `join` throws, that counts as a failure.
Answer exchangeStatus(Answer own, Bytes& bytes, Join join);

}  // namespace skepu::detail
