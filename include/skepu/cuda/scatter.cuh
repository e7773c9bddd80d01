// The GPU's scatter. It has three ways, which give the same bits:
//
// - If all targets fit a block's shared memory, each block folds its terms there.
// - Otherwise words go to the accumulators by atomic instructions,
// - and the terms of reproducible sums through buckets; see buckets.cuh.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "skepu/cuda/scatter_passes.cuh"
#include "skepu/cuda/split_buckets.cuh"

namespace skepu::detail::gpu {

/// A warp for each element adds the partial sums of all blocks.
template <class T>
__global__ void __launch_bounds__(kBlock)
    addPartialsKernel(const BinnedSum<T>* partials, unsigned blocks,
                      const __grid_constant__ Accumulators to) {
  const auto size = static_cast<unsigned>(to.shape.size), lane = threadIdx.x % kWarp;
  const unsigned i = (blockIdx.x * kBlock + threadIdx.x) / kWarp;
  awaitEarlierKernels();
  if (i >= size) return;
  auto& result = static_cast<BinnedSum<T>*>(to.states)[i];
  Slot<BinnedSum<T>> sum;
  sum.item[0] = lane == 0 ? result : BinnedSum<T>{};
  addEach(sum.item[0], partials + lane * size + i, kWarp * size,
          (blocks + kWarp - 1 - lane) / kWarp, *to.faults);
  for (unsigned gap = kWarp / 2; gap > 0; gap /= 2) {
    const Slot<BinnedSum<T>> other = shuffleDown(sum, gap);
    if (lane < gap) addEach(sum.item[0], other.item, 0, 1, *to.faults);
  }
  if (lane != 0 || sum.item[0].top == 0) return;
  result = sum.item[0];
  to.isTouched[i / Accumulators::kPage] = 1;
}

/// A warp for each page of words looks whether any has changed. A flag set with each term would
/// take half as long again as the term's own atomic instruction.
template <class State>
__global__ void __launch_bounds__(kBlock) markPagesKernel(const __grid_constant__ Accumulators to) {
  const std::size_t page = std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  awaitEarlierKernels();
  WordFor<State> bits = 0;
#pragma unroll
  for (std::size_t k = 0; k < Accumulators::kPage; k += kWarp) {
    const std::size_t i = page * Accumulators::kPage + k + laneIndex();
    if (i < to.shape.size) bits |= static_cast<const WordFor<State>*>(to.states)[i];
  }
  if (__any_sync(~0U, bits != 0) && laneIndex() == 0) to.isTouched[page] = 1;
}

/// Queues the kernels of one task. `Targets` is a Record of PassTargets.
template <class Source, class Targets>
class ScatterLauncher;

template <class Source, std::size_t... I, class... Rules>
class ScatterLauncher<Source, Fields<std::index_sequence<I...>, PassTarget<Rules>...>> {
  using Targets = Record<PassTarget<Rules>...>;
  static constexpr bool kHasBinned = (Rules::kIsBinned || ...);
  static constexpr int N = ScatterSource<Source>::kPackLength;
  static constexpr std::size_t kThreads = ScatterSource<Source>::kThreads;

 public:
  ScatterLauncher(Workspace& workspace, const Source& source, const Targets& targets)
      : workspace_(workspace), source_(source), targets_(targets) {}

  /// The way depends only on the targets and the GPU, so all tasks of a call there take the same.
  void run(std::size_t lo, std::size_t hi, ScatterProgress& progress) {
    constexpr std::size_t kMostSharedBytes = 112 << 10;  // Two blocks fit an H100's multiprocessor.
    const bool fitsShared = layOutStates(0) <= smaller(kMostSharedBytes, limits_.sharedBytes);
    forEachTarget([&]<class Rule>(PassTarget<Rule>& target) {
      const Accumulators& to = target.accumulators;
      // The first slice of a bucket overwrites its pages.
      if (!progress.hasCleared && (fitsShared || !Rule::kIsBinned))
        clearOnGpu(workspace_, to.states, to.shape.size * sizeof(typename Rule::State));
    });
    progress.hasCleared = true;
    if (fitsShared) {
      runInShared(lo, hi);
    } else if constexpr (kHasBinned) {
      const bool mayWait = progress.isWholeCall && progress.resumeAt <= lo;
      runThroughBuckets(progress.resumeAt = larger(lo, progress.resumeAt), hi, mayWait);
    } else {
      // Neighbouring lanes take neighbouring iterations, whose terms often share a cache line.
      launchPasses<1, Pass<Ignore, AddInGlobal>>(lo, hi, kThreads * (hi - lo > 1 << 20 ? 16 : 1),
                                                 0);
    }
    forEachTarget([&]<class Rule>([[maybe_unused]] const PassTarget<Rule>& target) {
      if constexpr (!Rule::kIsBinned) {
        if (target.accumulators.shape.size == 0) return;
        launch(markPagesKernel<typename Rule::State>, workspace_,
               divideUp(target.accumulators.pages(), kWarpsInBlock), target.accumulators);
      }
    });
  }

 private:
  template <class Visit>
  void forEachTarget(const Visit& visit) {
    (visit(field<I>(targets_)), ...);
  }
  template <class Visit>
  void forEachBinned(const Visit& visit) {
    forEachTarget([&]<class Rule>([[maybe_unused]] PassTarget<Rule>& target) {
      if constexpr (Rule::kIsBinned) visit(target);
    });
  }

  /// The iterations for each block, such that there are at most `blocks` and each has `least`.
  static std::size_t spanFor(std::size_t iterations, std::size_t blocks, std::size_t least) {
    return divideUp(larger(divideUp(iterations, blocks), least), kThreads * N) * kThreads * N;
  }

  template <int Length, class... Passes>
  void launchPasses(std::size_t lo, std::size_t hi, std::size_t span,
                    std::size_t sharedBytes) const {
    launchLarge(scatterKernel<Length, Source, Targets, Passes...>, workspace_,
                {divideUp(hi - lo, span), kThreads / kWarp, sharedBytes}, source_, targets_, lo, hi,
                span);
  }

  /// Gives each target its States in shared memory, with as many copies as fit `bytesForEach`.
  /// Returns the bytes of all.
  std::size_t layOutStates(std::size_t bytesForEach) {
    std::size_t bytes = 0;
    forEachTarget([&]<class Rule>(PassTarget<Rule>& target) {
      const std::size_t one = target.accumulators.shape.size * sizeof(typename Rule::State);
      for (target.copyShift = 0;
           target.copyShift < 5 && 2 * one << target.copyShift <= bytesForEach;)
        ++target.copyShift;
      target.sharedOffset = static_cast<unsigned>(bytes);
      bytes += divideUp(one << target.copyShift, 16) * 16;
    });
    return bytes;
  }

  void runInShared(std::size_t lo, std::size_t hi) {
    constexpr std::size_t kBytesWithCopies = 48 << 10;
    const std::size_t plain = layOutStates(0);
    std::size_t bytes = layOutStates(kBytesWithCopies / sizeof...(I));
    if (bytes > limits_.sharedBytes) bytes = layOutStates(0);
    const std::size_t resident =
        smaller(2048 / kThreads, larger<std::size_t>(limits_.sharedBytes / (bytes + 1), 1));
    // A block should have more terms than States to clear and to pass on.
    const std::size_t span = spanFor(hi - lo, resident * limits_.multiprocessors, plain / 8);
    if constexpr (!kHasBinned) {
      launchPasses<N, Pass<Ignore, AddInShared>>(lo, hi, span, bytes);
    } else {
      const std::size_t blocks = divideUp(hi - lo, span);
      const DeviceTemporary partials(workspace_, blocks * plain);
      Carver carver{static_cast<std::byte*>(partials.data())};
      forEachBinned([&](auto& target) {
        carver.take(target.partials, blocks * target.accumulators.shape.size);
      });
      launchPasses<N, Pass<RaiseInShared, Ignore>, Pass<AddInShared, AddInShared>>(lo, hi, span,
                                                                                   bytes);
      forEachBinned([&]<class Rule>(const PassTarget<Rule>& target) {
        if (target.accumulators.shape.size == 0) return;
        launch(addPartialsKernel<typename Rule::Element>, workspace_,
               divideUp(target.accumulators.shape.size, kWarpsInBlock), target.partials,
               static_cast<unsigned>(blocks), target.accumulators);
      });
    }
  }

  /// Goes in *rounds* of as many iterations as have terms that fit a buffer. `lo` follows them.
  /// Only the buckets of a call's only round may wait. So their sums cannot overflow, and the
  /// call's faults are known before its store.
  void runThroughBuckets(std::size_t& lo, std::size_t hi, bool mayWait) {
    constexpr std::size_t kLeastRoundBytes = 512 << 20, kMostBuckets = 512;
    std::size_t targetBytes = 0, bytesInIteration = 0, cursors = 0;
    forEachBinned([&]<class Rule>(PassTarget<Rule>& target) {
      using T = typename Rule::Element;
      target.buckets = bucketsFor<T>(target.accumulators.shape.size, kMostBuckets, limits_);
      targetBytes += target.accumulators.shape.size * sizeof(T);
      bytesInIteration += sizeof(BucketTerm<T>);
      cursors += target.buckets.count;
    });
    // Each round reads and writes the accumulators, so its terms must outweigh those. Places have
    // 32 bits.
    const std::size_t wanted =
        smaller(larger<std::size_t>(8 * targetBytes, kLeastRoundBytes), std::size_t{8} << 30);
    // Three blocks with the usual shared memory of `layOutRings` fill an H100's multiprocessor.
    const std::size_t mostBlocks = 3 * limits_.multiprocessors;
    for (std::size_t length = wanted / bytesInIteration; lo < hi;) {
      length = smaller(length, hi - lo);
      const std::size_t span = spanFor(length, mostBlocks, 4 * cursors);
      const auto memory = std::make_shared<BucketMemory>();
      const std::size_t bytes = countTerms(lo, lo + length, span, *memory);
      const bool fits = bytes <= wanted + wanted / 4 || length == 1;
      if (fits) {
        sumTerms(lo, lo + length, span, memory, std::exchange(mayWait, false) && lo + length == hi);
        lo += length;
      }
      const double growth =
          static_cast<double>(wanted) / static_cast<double>(larger(bytes, wanted / 16));
      length =
          larger<std::size_t>(static_cast<std::size_t>(growth * static_cast<double>(length)), 1);
    }
  }

  /// Gives the buckets their places for these iterations, and returns the bytes of their terms.
  std::size_t countTerms(std::size_t lo, std::size_t hi, std::size_t span, BucketMemory& memory) {
    std::size_t cleared = 0;
    unsigned sharedBytes = 0;
    const auto carve = [&](Carver& carver) {
      forEachBinned([&](auto& target) {
        carver.take(target.buckets.total, 1);
        carver.take(target.buckets.cursors, target.buckets.count);
      });
      cleared = carver.bytes;
      sharedBytes = 0;
      forEachBinned([&](auto& target) {
        auto& buckets = target.buckets;
        carver.take(buckets.begins, buckets.count + 1);
        carver.take(buckets.earlier, divideUp(hi - lo, span) * buckets.count);
        target.sharedOffset =
            std::exchange(sharedBytes, sharedBytes + buckets.count * sizeof(unsigned));
      });
    };
    Carver sizes, places;
    carve(sizes);
    places.memory = static_cast<std::byte*>(memory.places.emplace(workspace_, sizes.bytes).data());
    carve(places);
    clearOnGpu(workspace_, places.memory, cleared);
    launchPasses<N, Pass<CountByBucket, Ignore>>(lo, hi, span, sharedBytes);

    unsigned long long totals[sizeof...(I)];
    const Mailbox mailbox = workspace_.openMailbox(Mailbox::wordsFor(sizeof(totals)));
    unsigned posted = 0;
    forEachBinned([&]<class Rule>(const PassTarget<Rule>& target) {
      launch(placeBucketsKernel<typename Rule::Element>, workspace_,
             {1, kMostBucketThreads / kWarp}, target.buckets, mailbox, posted++);
    });
    workspace_.receive(mailbox, totals, posted * sizeof(*totals));
    std::size_t bytes = 0;
    const unsigned long long* total = totals;
    forEachBinned([&](auto& target) {
      if (*total > INT_MAX && hi - lo == 1) {
        throw BackendError("skepu::Scatter: iteration " + std::to_string(lo) + " puts " +
                           std::to_string(*total) +
                           " terms, and a GPU takes fewer than 2^31 from "
                           "one. Spread them over several iterations, or use a host back end.");
      }
      target.buckets.capacity = static_cast<unsigned>(*total);
      bytes += *total++ * sizeof(*target.buckets.terms);
    });
    return bytes;
  }

  /// Gives the buckets rings that the terms of some turns fill by about half, if there is space for
  /// any. Returns a block's shared memory.
  std::size_t layOutRings(std::size_t iterations) {
    constexpr std::size_t kUsualBytes = 64 << 10, kLeastSlots = 8;
    std::size_t bytes = 0, bytesInSlot = 0;
    forEachBinned([&](const auto& target) {
      bytesInSlot += target.buckets.count * sizeof(*target.buckets.terms);
    });
    std::size_t slots =
        larger(floorPowerOfTwo(kUsualBytes / larger<std::size_t>(bytesInSlot, 1)), kLeastSlots);
    if ((slots + 2) * bytesInSlot > limits_.sharedBytes) slots = 0;
    forEachBinned([&](auto& target) {
      auto& buckets = target.buckets;
      const std::size_t inTurn = divideUp(std::size_t{buckets.capacity} * kThreads * N, iterations);
      buckets.slots = static_cast<unsigned>(slots);
      buckets.turnsToFill = static_cast<unsigned>(
          larger<std::size_t>(buckets.count * slots / 2 / larger<std::size_t>(inTurn, 1), 1));
      target.sharedOffset =
          static_cast<unsigned>(std::exchange(bytes, bytes + buckets.sharedBytes()));
    });
    return bytes;
  }

  /// Stores the terms that have been counted, and adds them to the accumulators or lets them wait.
  void sumTerms(std::size_t lo, std::size_t hi, std::size_t span,
                const std::shared_ptr<BucketMemory>& memory, bool mayWait) {
    constexpr unsigned kMostTermsToWait = 16;  // For each element.
    // Gives `use` each target with the parts and the slices of its buckets. Returns their bytes.
    const auto carve = [&](void* from, const auto& use) {
      Carver carver{static_cast<std::byte*>(from)};
      forEachBinned([&](auto& target) {
        carver.take(target.buckets.terms, target.buckets.capacity);
        const auto parts = partsOf(target.buckets, target.accumulators.shape.size, carver);
        use(target, parts, slicesFor(parts, limits_, carver));
      });
      return carver.bytes;
    };
    const auto ignore = [](const auto&...) {};
    void* const terms = memory->terms.emplace(workspace_, carve(nullptr, ignore)).data();
    carve(terms, ignore);
    launchPasses<N, Pass<StoreByBucket, AddInGlobal>>(lo, hi, span, layOutRings(hi - lo));
    carve(terms, [&]<class T>(const auto& target, const Parts<T>& parts, const Slices<T>& slices) {
      const Accumulators& to = target.accumulators;
      if (parts.capacity == 0) return;
      const bool waits = mayWait && parts.capacity / kMostTermsToWait <= to.shape.size;
      splitBuckets(workspace_, target.buckets, parts);
      sumBuckets(workspace_, slices, to, waits ? Summed::OfSeveralSlices : Summed::All);
      if (waits) *to.waiting = std::make_unique<WaitingBuckets<T>>(slices, memory);
    });
  }

  Workspace& workspace_;
  const Source& source_;
  Targets targets_;
  const GpuLimits limits_ = gpuLimits();
};

/// Evaluates `source` for its terms, and folds those into the targets' accumulators.
template <class Source, std::size_t... I, class... Rules>
void scatter(Workspace& workspace, const Source& source,
             const Fields<std::index_sequence<I...>, ScatterTarget<Rules>...>& targets,
             std::size_t lo, std::size_t hi, ScatterProgress* progress) {
  using Targets = Record<PassTarget<Rules>...>;
  ScatterLauncher<Source, Targets>(workspace, source, Targets{{{field<I>(targets)}}...})
      .run(lo, hi, *progress);
}

template <class Rule>
__global__ void __launch_bounds__(kBlock)
    storeAccumulatedKernel(const __grid_constant__ ScatterTarget<Rule> from,
                           typename Rule::Element* elements, std::size_t lo, std::size_t hi) {
  const std::size_t i = lo + std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  awaitEarlierKernels();
  if (i >= hi || from.accumulators.isTouched[i / Accumulators::kPage] == 0) return;
  const auto state = static_cast<const typename Rule::State*>(from.accumulators.states)[i];
  elements[i] = from.rule.finish(elements[i], state);
}

/// Gives the elements [lo, hi) of a target their new values.
template <class Rule>
void storeAccumulated(Workspace& workspace, const ScatterTarget<Rule>& from,
                      typename Rule::Element* elements, std::size_t lo, std::size_t hi) {
  if constexpr (Rule::kIsBinned) {
    using Waiting = WaitingBuckets<typename Rule::Element>;
    if (const auto* waiting = static_cast<const Waiting*>(from.accumulators.waiting->get()))
      return waiting->store(workspace, from.accumulators, elements, lo, hi);
  }
  launch(storeAccumulatedKernel<Rule>, workspace, divideUp(hi - lo, kBlock), from, elements, lo,
         hi);
}

}  // namespace skepu::detail::gpu
