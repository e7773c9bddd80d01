// The host's scan on several threads. A block is cut into *parts*, which are subtrees. Each part is
// folded, the folds become the prefixes between the parts, and then each part is scanned.
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "skepu/host/prefixes.hpp"

namespace skepu::detail::host {
namespace {

/// A thread has two parts in its cache at a time.
constexpr std::size_t kMostPartBytes = 128 << 10;

/// The parts of one block, and how far each has come. Any thread may work on any part.
class PartChain {
 public:
  PartChain(const ScanBlock& block, std::size_t partLength, const Combiner& combiner,
            FoldPart foldPart, ScanPart scanPart)
      : prefixes_(combiner, block),
        block_(block),
        partLength_(partLength),
        parts_(divideUp(block.length, partLength)),
        valueSize_(combiner.valueSize),
        foldPart_(foldPart),
        scanPart_(scanPart),
        memory_(parts_ * (valueSize_ + sizeof(Arrivals))),
        arrivals_(reinterpret_cast<Arrivals*>(valueOf(parts_))) {
    std::uninitialized_value_construct_n(arrivals_, parts_);
    arrivals_[0] = 1;
  }

  std::size_t parts() const { return parts_; }

  /// The first part that no thread has taken yet.
  std::optional<std::size_t> take() {
    const std::size_t part = taken_++;
    return part < end_ ? std::optional(part) : std::nullopt;
  }

  /// A part's prefix needs its fold and the prefix before it. Whoever brings the second goes on.
  void fold(std::size_t part) {
    attempt(part, [&] {
      foldPart_(beginOf(part), lengthOf(part), valueOf(part));
      for (; part < parts_ && ++arrivals_[part] == 2; settled_ = ++part) {
        prefixes_.advance(lengthOf(part), valueOf(part));
      }
    });
  }

  /// Waits for the folds of the earlier parts, which other threads must have begun.
  void scan(std::size_t part) {
    while (settled_ <= part && part < end_) std::this_thread::yield();
    attempt(part,
            [&] { scanPart_(prefixes_.blockOf(beginOf(part), lengthOf(part), valueOf(part))); });
  }

  /// Throws what the first part to fail threw.
  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Arrivals = std::atomic<unsigned char>;

  std::size_t beginOf(std::size_t part) const { return block_.begin + part * partLength_; }
  std::size_t lengthOf(std::size_t part) const {
    return smaller(partLength_, block_.length - part * partLength_);
  }
  std::byte* valueOf(std::size_t part) const { return memory_.data() + part * valueSize_; }

  /// If `work` throws, the chain ends at the `part` that it had reached.
  void attempt(const std::size_t& part, FunctionRef<void()> work) {
    try {
      if (part < end_) work();
    } catch (...) {
      const std::lock_guard lock(failureMutex_);
      if (part >= end_) return;
      failure_ = std::current_exception();
      end_ = part;
    }
  }

  Prefixes prefixes_;
  ScanBlock block_;
  std::size_t partLength_, parts_, valueSize_;
  FoldPart foldPart_;
  ScanPart scanPart_;
  HostScratch memory_;
  Arrivals* arrivals_;
  std::atomic<std::size_t> end_ = parts_;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  alignas(kCacheLine) std::atomic<std::size_t> taken_ = 0;
  std::atomic<std::size_t> settled_ = 0;  ///< The parts that have their prefix.
};

/// For a block that fits the caches, where each thread should get the parts that it has there.
void scanInTwoPasses(const Team& team, PartChain& chain) {
  for (const auto pass : {&PartChain::fold, &PartChain::scan}) {
    parallelFor(team.forTasks(), 0, chain.parts(), [&](std::size_t part, std::size_t end) {
      for (; part < end; ++part) (chain.*pass)(part);
    });
  }
}

/// A thread scans a part while its cache still has it from the fold, so memory is read once. It
/// folds its next part in between, which gives the others time to finish the earlier ones. With no
/// barrier, some threads read memory while others compute and write.
void scanInOnePass(const Team& team, PartChain& chain) {
  const Team oneTaskEach{.threads = team.threads,
                         .isOpenMP = team.isOpenMP,
                         .isStandIn = team.isStandIn,
                         .stackBytes = team.stackBytes};
  parallelFor(oneTaskEach, 0, team.threads, [&](std::size_t, std::size_t) {
    std::optional<std::size_t> folded;
    do {
      const std::optional<std::size_t> next = chain.take();
      if (next) chain.fold(*next);
      if (folded) chain.scan(*folded);
      folded = next;
    } while (folded);
  });
}

}  // namespace

void scanInParallel(const Team& team, const ScanBlock& block, const Combiner& combiner,
                    FoldPart foldPart, ScanPart scanPart) {
  if (team.threads == 1) {
    return parallelFor(team, 0, 1, [&](std::size_t, std::size_t) { scanPart(block); });
  }
  const std::size_t even = block.length / (8 * team.threads);
  const std::size_t longest = kMostPartBytes / combiner.valueSize;
  PartChain chain(block, floorPowerOfTwo(smaller(even, longest)), combiner, foldPart, scanPart);
  even < longest ? scanInTwoPasses(team, chain) : scanInOnePass(team, chain);
  chain.finish();
}

}  // namespace skepu::detail::host
