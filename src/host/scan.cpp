// The host's scan on several threads. A block is cut into *chunks*, which are subtrees. Each chunk
// is folded, the folds become the prefixes between the chunks, and then each chunk is scanned.
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "skepu/host/prefixes.hpp"

namespace skepu::detail::host {
namespace {

/// A thread has two chunks in its cache at a time.
constexpr std::size_t kMostChunkBytes = 128 << 10;

/// The chunks of one block, and how far each has come. Any thread may work on any chunk. An
/// exception ends the chain at the chunk that threw it.
class ChunkChain {
 public:
  ChunkChain(const ScanBlock& block, std::size_t chunkLength, const Combiner& combiner,
             FoldSubtree foldSubtree, ScanSubtree scanSubtree)
      : prefixes_(combiner, block),
        block_(block),
        chunkLength_(chunkLength),
        chunks_(divideUp(block.length, chunkLength)),
        valueSize_(combiner.valueSize),
        foldSubtree_(foldSubtree),
        scanSubtree_(scanSubtree),
        memory_(chunks_ * (valueSize_ + sizeof(Arrivals))),
        arrivals_(reinterpret_cast<Arrivals*>(valueOf(chunks_))) {
    std::uninitialized_value_construct_n(arrivals_, chunks_);
    arrivals_[0] = 1;
  }

  std::size_t chunks() const { return chunks_; }

  /// Claims the first chunk that no thread has taken yet.
  std::optional<std::size_t> take() {
    const std::size_t chunk = taken_++;
    return chunk < end_ ? std::optional(chunk) : std::nullopt;
  }

  /// Folds a chunk. Its prefix needs both that fold and the prefix before it, so the thread that
  /// supplies the later of the two computes it, and goes on to the next chunk's.
  void fold(std::size_t chunk) {
    attempt(chunk, [&] {
      foldSubtree_(beginOf(chunk), lengthOf(chunk), valueOf(chunk));
      for (; chunk < chunks_ && ++arrivals_[chunk] == 2; settled_ = ++chunk) {
        prefixes_.advance(lengthOf(chunk), valueOf(chunk));
      }
    });
  }

  /// Scans a chunk, after waiting for the folds of the earlier ones, which other threads must have
  /// begun.
  void scan(std::size_t chunk) {
    while (settled_ <= chunk && chunk < end_) std::this_thread::yield();
    attempt(chunk, [&] {
      scanSubtree_(prefixes_.blockOf(beginOf(chunk), lengthOf(chunk), valueOf(chunk)));
    });
  }

  /// Rethrows the exception of the lowest chunk that failed.
  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Arrivals = std::atomic<unsigned char>;

  std::size_t beginOf(std::size_t chunk) const { return block_.begin + chunk * chunkLength_; }
  std::size_t lengthOf(std::size_t chunk) const {
    return smaller(chunkLength_, block_.length - chunk * chunkLength_);
  }
  std::byte* valueOf(std::size_t chunk) const { return memory_.data() + chunk * valueSize_; }

  /// If `work` throws, the chain ends at the `chunk` that it had reached.
  void attempt(const std::size_t& chunk, FunctionRef<void()> work) {
    try {
      if (chunk < end_) work();
    } catch (...) {
      const std::lock_guard lock(failureMutex_);
      if (chunk >= end_) return;
      failure_ = std::current_exception();
      end_ = chunk;
    }
  }

  Prefixes prefixes_;
  ScanBlock block_;
  std::size_t chunkLength_, chunks_, valueSize_;
  FoldSubtree foldSubtree_;
  ScanSubtree scanSubtree_;
  HostScratch memory_;
  Arrivals* arrivals_;
  std::atomic<std::size_t> end_ = chunks_;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  alignas(kCacheLine) std::atomic<std::size_t> taken_ = 0;
  std::atomic<std::size_t> settled_ = 0;  ///< The chunks that have their prefix.
};

/// For a block that fits the caches. Both passes divide the chunks alike, so that a thread finds
/// its own in its cache.
void scanInTwoPasses(const Team& team, ChunkChain& chain) {
  for (const auto pass : {&ChunkChain::fold, &ChunkChain::scan}) {
    parallelFor(team.forTasks(), 0, chain.chunks(), [&](std::size_t chunk, std::size_t end) {
      for (; chunk < end; ++chunk) (chain.*pass)(chunk);
    });
  }
}

/// A thread scans a chunk while its cache still has it from the fold, so memory is read once. It
/// folds its next chunk in between, which gives the others time to finish the earlier ones. With no
/// barrier, some threads read memory while others compute and write.
void scanInOnePass(const Team& team, ChunkChain& chain) {
  const Team oneTaskEach{.threads = team.threads,
                         .isOpenMP = team.isOpenMP,
                         .stackBytes = team.stackBytes,
                         .watch = team.watch};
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
                    FoldSubtree foldSubtree, ScanSubtree scanSubtree) {
  if (team.threads == 1) {
    return parallelFor(team, 0, 1, [&](std::size_t, std::size_t) { scanSubtree(block); });
  }
  const std::size_t even = block.length / (8 * team.threads);
  const std::size_t longest = kMostChunkBytes / combiner.valueSize;
  ChunkChain chain(block, floorPowerOfTwo(smaller(even, longest)), combiner, foldSubtree,
                   scanSubtree);
  even < longest ? scanInTwoPasses(team, chain) : scanInOnePass(team, chain);
  chain.finish();
}

}  // namespace skepu::detail::host
