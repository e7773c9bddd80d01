#include "cluster/collective.hpp"

#include <algorithm>
#include <cstring>

#include "cluster/failure.hpp"
#include "cluster/job.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu {
namespace detail {

void Collective::run(FunctionRef<void()> body) {
  const Alone alone;
  try {
    body();
  } catch (...) {
    if (hasThrown_) throw;
    Bytes failure;
    keepFailure(failure);
    answer(static_cast<std::uint32_t>(rankInfo().rank), failure, kConcatenate);
  }
}

void Collective::agree() {
  Bytes none;
  agree(none, kConcatenate);
}

void Collective::agree(Bytes& bytes, Join join) { answer(Answer::kNone, bytes, join); }

void Collective::answer(std::uint32_t failed, Bytes& bytes, Join join) {
  const Answer all =
      exchangeStatus({digest_, failed, Answer::kNone, hasWritten_, flag}, bytes, join);
  if (all.strayed == Answer::kNone) hasWritten_ = all.hasWritten;
  flag = all.isFlagged;
  if (all.failed == Answer::kNone && all.strayed == Answer::kNone) return;
  hasThrown_ = true;
  if (all.failed != Answer::kNone) throwFailureOf(all.failed, bytes);
  throwStrayed(all.strayed);
}

void Collective::throwStrayed(std::size_t rank) const {
  const std::size_t own = rankInfo().rank;
  Bytes descriptions =
      bytesOfText(own != 0 && own != rank ? ""
                                          : concat(own == 0 ? "" : ", but ", "rank ", own,
                                                   " is at ", describe_ ? (*describe_)() : what_));
  exchangeStatus({0}, descriptions, kConcatenate);
  throw ClusterError(concat("skepu: the ranks make different calls: ", textOfBytes(descriptions),
                            ". All must make the same calls in the same order, on containers and "
                            "random streams that they have treated "
                            "alike. Put what only one rank should do in skepu::external."));
}

void runOnEveryRank(const char* what, FunctionRef<void()> body) {
  if (!isCollective()) return body();
  Collective collective(what);
  collective.run([&] {
    body();
    collective.agree();
  });
}

void runOnFirstRank(const char* what, FunctionRef<void()> body) {
  if (!isCollective()) return body();
  Collective collective(what);
  collective.run([&] {
    collective.agree();  // Another rank may still be reading the file that the body replaces.
    if (rankInfo().rank == 0) body();
    collective.agree();
  });
}

void takeFromFirstRank(const char* what, void* data, std::size_t bytes) {
  if (!isCollective()) return;
  Bytes first = bytesOfText({static_cast<const char*>(data), rankInfo().rank == 0 ? bytes : 0});
  Collective(what, Digest().add(bytes)).agree(first, kConcatenate);
  std::ranges::copy(first, static_cast<std::byte*>(data));
}

void takeFromFirstRank(const char* what, std::string& text) {
  if (!isCollective()) return;
  Bytes first = bytesOfText(rankInfo().rank == 0 ? std::string_view(text) : "");
  Collective(what).agree(first, kConcatenate);
  text = textOfBytes(first);
}

double largestOnAnyRank(const char* what, double value) {
  if (!isCollective()) return value;
  const auto valueOf = [](std::span<const std::byte> bytes) {
    double held = 0;
    std::memcpy(&held, bytes.data(), sizeof(held));
    return held;
  };
  Bytes largest = bytesOfText({reinterpret_cast<const char*>(&value), sizeof(value)});
  Collective(what).agree(largest, [&](Bytes& left, std::span<const std::byte> right) {
    if (valueOf(right) > valueOf(left)) std::ranges::copy(right, left.begin());
  });
  return valueOf(largest);
}

}  // namespace detail

void cluster::barrier() {
  if (detail::isCollective()) detail::Collective("cluster::barrier()").agree();
}

}  // namespace skepu
