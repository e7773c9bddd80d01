// The iterations of a range that pass a test, in order. A first pass keeps a bit for each
// iteration, so that the second knows where every result goes, and all threads can store at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// One bit for each iteration of a range, set if it passed a test, with the count of set bits
/// before each block. The constructor is the first pass, and `forEach` or `forEachRun` the second.
class Marks {
 public:
  /// The most iterations that a test is given at once.
  static constexpr std::size_t kStrip = 512;

  /// Says for each of `count` iterations whether it passes.
  using Test = FunctionRef<void(std::size_t first, std::size_t count, bool* passes)>;

  Marks(const Team& team, std::size_t lo, std::size_t hi, Test test);

  std::size_t size() const { return before_[blocks_]; }

  /// Receives some marked iterations, and the number of marked ones before them.
  using Take = FunctionRef<void(std::span<const std::size_t> iterations, std::size_t earlier)>;

  void forEach(Take take) const;

  /// The same, where each mark begins a *run* of iterations, and the list ends with the end of its
  /// last run. A run that is too long for one thread goes to `takeLong`, on the calling thread.
  void forEachRun(Take take, Take takeLong) const;

 private:
  /// Calls `take` with the marks of a block, followed by the next mark after it, or by `hi_`.
  void list(std::size_t block, Take take) const;
  std::size_t firstMarkAfter(std::size_t block) const;

  Team team_;
  std::size_t lo_, hi_, blocks_;
  HostTemporary memory_;
  std::size_t* before_;  // The marks before each block, and then all.
  std::uint64_t* bits_;
};

}  // namespace skepu::detail::host
