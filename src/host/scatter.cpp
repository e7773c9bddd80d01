// The threads of the host's scatter. Each has accumulators of its own if those fit, and they are
// merged at the end. Otherwise the threads share one set, which is locked in *stripes* of pages: a
// thread sorts a buffer of terms by stripe, and takes each lock once.
#include "skepu/host/scatter.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory_resource>
#include <mutex>
#include <numeric>
#include <vector>

#include "host/accumulators.hpp"
#include "host/blocks.hpp"

namespace skepu::detail {
namespace {

template <class T>
void raiseAtomically(T& word, T value) {
  const std::atomic_ref shared(word);
  for (T old = shared.load(); old < value && !shared.compare_exchange_weak(old, value);) continue;
}

}  // namespace

void noteOutsideOnHost(ScatterFaults& faults, int axis, std::size_t position) {
  if (axis < 0) return raiseAtomically(faults.wrongRank, static_cast<unsigned>(position));
  raiseAtomically<unsigned long long>(faults.outside[axis], position);
  std::atomic_ref(faults.axes) |= 1U << axis;
}

namespace host {
namespace {

/// The most that the threads' own accumulators may take together.
constexpr std::size_t kMostPrivateBytes = 256 << 20;
constexpr std::size_t kStripes = 64;
/// The terms in a buffer: few enough for the L1 cache, or enough to pay for the locks.
constexpr std::size_t kTermsForOwn = 1024, kTermsForShared = 8192;

/// A lock with a cache line of its own.
struct alignas(kCacheLine) Stripe {
  std::mutex mutex;
};

std::size_t stripeOf(const HostTerm& term) {
  return term.position / Accumulators::kPage % kStripes;
}

/// One thread's buffer for one target.
class alignas(kCacheLine) ThreadTerms final : public TermBuffer {
 public:
  /// `stripes` is null unless other threads add to `to` too.
  ThreadTerms(const ErasedTarget& target, const Accumulators& to, Stripe* stripes, HostTerm* terms)
      : target_(target), to_(to), stripes_(stripes), begin_(terms) {
    next_ = terms;
    end_ = terms + (stripes != nullptr ? kTermsForShared : kTermsForOwn);
  }

  static std::size_t termsFor(bool isShared) {
    return isShared ? 2 * kTermsForShared : kTermsForOwn;
  }

  const Accumulators& accumulators() const { return to_; }

  void flush() override {
    const std::span terms(begin_, std::exchange(next_, begin_));
    stripes_ == nullptr ? add(terms) : addUnderLocks(terms);
  }

 private:
  void add(std::span<const HostTerm> terms) const {
    if (!target_.add(target_.rule, to_, terms))
      std::atomic_ref(target_.accumulators.faults->hasOverflowed) = 1;
  }

  void addUnderLocks(std::span<const HostTerm> terms) const {
    std::array<std::size_t, kStripes + 1> begins{};
    for (const HostTerm& term : terms) ++begins[stripeOf(term) + 1];
    std::partial_sum(begins.begin(), begins.end(), begins.begin());
    HostTerm* const sorted = end_;
    auto next = begins;
    for (const HostTerm& term : terms) sorted[next[stripeOf(term)]++] = term;
    // First the stripes that are free, so that threads do not queue behind each other.
    for (const bool waits : {false, true}) {
      for (std::size_t stripe = 0; stripe < kStripes; ++stripe) {
        if (next[stripe] == begins[stripe]) continue;
        std::unique_lock lock(stripes_[stripe].mutex, std::defer_lock);
        if (waits) lock.lock();
        if (!waits && !lock.try_lock()) continue;
        add({sorted + begins[stripe], sorted + std::exchange(next[stripe], begins[stripe])});
      }
    }
  }

  const ErasedTarget& target_;
  Accumulators to_;
  Stripe* stripes_;
  HostTerm* begin_;
};

AccumulatorLayout layoutOf(const ErasedTarget& target) {
  return {target.accumulators.shape, target.merger.stateBytes};
}

/// Merges the accumulators of all threads but the first into the first's, which are the target's.
/// `buffers` has one for each of the `targets` of each thread.
void mergeThreads(const Team& team, std::span<const ErasedTarget> targets,
                  std::span<const ThreadTerms> buffers) {
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const AccumulatorLayout layout = layoutOf(targets[i]);
    EvenBlocks(team, layout.pages(), 4)
        .forEach([&](std::size_t, std::size_t page, std::size_t end) {
          for (; page < end; ++page) {
            for (std::size_t other = targets.size() + i; other < buffers.size();
                 other += targets.size()) {
              const Accumulators& from = buffers[other].accumulators();
              if (from.isTouched[page] == 0) continue;
              const std::size_t first = page * Accumulators::kPage;
              mergeIntoPage(targets[i].accumulators, targets[i].merger, first,
                            static_cast<std::byte*>(from.states) + page * layout.pageBytes(),
                            std::min(Accumulators::kPage, layout.shape.size - first));
            }
          }
        });
  }
}

}  // namespace

void openPage(const Accumulators& accumulators, std::size_t stateBytes, std::size_t page) {
  const std::size_t first = page * Accumulators::kPage;
  std::memset(static_cast<std::byte*>(accumulators.states) + first * stateBytes, 0,
              std::min(Accumulators::kPage, accumulators.shape.size - first) * stateBytes);
  accumulators.isTouched[page] = 1;
}

void mergeIntoPage(const Accumulators& accumulators, const StateMerger& merger, std::size_t first,
                   const void* states, std::size_t count) {
  const std::size_t page = first / Accumulators::kPage;
  if (accumulators.isTouched[page] == 0) openPage(accumulators, merger.stateBytes, page);
  if (!merger.merge(static_cast<std::byte*>(accumulators.states) + first * merger.stateBytes,
                    states, count))
    std::atomic_ref(accumulators.faults->hasOverflowed) = 1;
}

void collectTerms(const Team& team, std::span<const ErasedTarget> targets, std::size_t lo,
                  std::size_t hi,
                  FunctionRef<void(std::size_t, std::size_t, TermBuffer* const*)> evaluate) {
  const EvenBlocks blocks(team, hi - lo, 1);
  std::size_t copyBytes = 0, elements = 0;
  for (const ErasedTarget& target : targets) {
    copyBytes += layoutOf(target).bytes();
    elements += target.accumulators.shape.size;
  }
  // A copy must also take enough terms to pay for clearing and merging it.
  const std::size_t others = blocks.count() - 1;
  const bool isShared = others * copyBytes > kMostPrivateBytes ||
                        (elements > 16 * Accumulators::kPage && others * elements > 4 * (hi - lo));
  const std::size_t bufferBytes = ThreadTerms::termsFor(isShared) * sizeof(HostTerm);
  const std::size_t buffersInAll = blocks.count() * targets.size();
  const ReusedMemory copies(isShared ? 0 : others * copyBytes);
  const HostScratch scratch(buffersInAll * (bufferBytes + 2 * sizeof(ThreadTerms)));
  std::pmr::monotonic_buffer_resource memory(
      scratch.data(), buffersInAll * (bufferBytes + 2 * sizeof(ThreadTerms)));
  std::array<Stripe, kStripes> stripes;
  std::pmr::vector<ThreadTerms> buffers(&memory);
  std::pmr::vector<TermBuffer*> pointers(&memory);
  buffers.reserve(buffersInAll);
  pointers.reserve(buffersInAll);
  for (std::byte* copy = copies.data(); buffers.size() < buffersInAll;) {
    const ErasedTarget& target = targets[buffers.size() % targets.size()];
    Accumulators to = target.accumulators;
    if (!isShared && buffers.size() >= targets.size()) {
      std::memset(copy, 0, layoutOf(target).headerBytes());
      to = layoutOf(target).at(std::exchange(copy, copy + layoutOf(target).bytes()));
    }
    auto* terms = static_cast<HostTerm*>(memory.allocate(bufferBytes, kCacheLine));
    pointers.push_back(
        &buffers.emplace_back(target, to, isShared ? stripes.data() : nullptr, terms));
  }

  blocks.forEach([&](std::size_t block, std::size_t first, std::size_t last) {
    const auto own = std::span(pointers).subspan(block * targets.size(), targets.size());
    evaluate(lo + first, lo + last, own.data());
    for (TermBuffer* buffer : own) buffer->flush();
  });
  if (!isShared && others != 0) mergeThreads(team, targets, buffers);
}

}  // namespace host
}  // namespace skepu::detail
