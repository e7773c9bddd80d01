// The kernel that evaluates a Scatter's function, and what it can do with the terms.
//
// A *pass* is one evaluation of a block's iterations. Each thread has a pass object for each
// target. The whole block constructs them, gives them the terms, and calls `finish`, with barriers
// between. It calls `pause` before each *turn*, in which every thread takes a few iterations.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/cuda/buckets.cuh"
#include "skepu/runtime/target.hpp"

namespace skepu::detail::gpu {

/// A target, with what the passes need besides its accumulators.
template <class Rule>
struct PassTarget : ScatterTarget<Rule> {
  unsigned sharedOffset = 0;  ///< Of its States, or its cursors, in shared memory.
  /// For each element a block keeps 2^copyShift States, so that a warp's lanes use different ones.
  unsigned copyShift = 0;
  typename Rule::State* partials = nullptr;  ///< A target's worth for each block.
  Buckets<typename Rule::Element> buckets = {};
};

/// nvcc inlines `put` too late to see which memory a pointer is in. Not knowing, it would wait for
/// the result of each atomic addition.
template <class T>
SKEPU_DETAIL_DEVICE T* inGlobal(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The pass for a target whose rule needs nothing from this one.
template <class Rule>
struct Ignore {
  const PassTarget<Rule> target;  // A copy: through a reference, nvcc would load each member anew.

  SKEPU_DETAIL_DEVICE explicit Ignore(const PassTarget<Rule>& of) : target(of) {}
  SKEPU_DETAIL_DEVICE void take(std::size_t, typename Rule::Element) {}
  SKEPU_DETAIL_DEVICE void pause() {}
  SKEPU_DETAIL_DEVICE void finish() {}
};

/// Folds words straight into the accumulators.
template <class Rule>
struct AddInGlobal : Ignore<Rule> {
  using Ignore<Rule>::Ignore;

  SKEPU_DETAIL_DEVICE void take(std::size_t position, typename Rule::Element value) {
    merge(position, this->target.rule.encoded(value));
  }
  SKEPU_DETAIL_DEVICE void merge(std::size_t position, typename Rule::State word) {
    auto* const states = static_cast<typename Rule::State*>(this->target.accumulators.states);
    mergeAtomically(this->target.rule, inGlobal(states) + position, word);
  }
};

/// The base of the passes that keep States for the whole target in shared memory.
template <class Rule>
struct InShared : Ignore<Rule> {
  using State = typename Rule::State;
  using Ignore<Rule>::Ignore;

  SKEPU_DETAIL_DEVICE unsigned size() const {
    return static_cast<unsigned>(this->target.accumulators.shape.size);
  }
  SKEPU_DETAIL_DEVICE unsigned copies() const { return 1U << this->target.copyShift; }
  SKEPU_DETAIL_DEVICE State* statesOf(std::size_t position) const {
    return sharedAt<State>(this->target.sharedOffset) +
           (static_cast<unsigned>(position) << this->target.copyShift);
  }
  SKEPU_DETAIL_DEVICE State& ownStateOf(std::size_t position) const {
    return statesOf(position)[threadIdx.x & (copies() - 1)];
  }
  SKEPU_DETAIL_DEVICE void clear() const { clearInBlock(statesOf(0), size() * copies()); }
};

/// The first sweep for BinnedSums; see atomic_states.cuh.
template <class Rule>
struct RaiseInShared : InShared<Rule> {
  SKEPU_DETAIL_DEVICE explicit RaiseInShared(const PassTarget<Rule>& of) : InShared<Rule>(of) {
    this->clear();
  }
  SKEPU_DETAIL_DEVICE void take(std::size_t position, typename Rule::Element value) {
    raiseAtomically(this->ownStateOf(position), value);
  }
};

/// Folds the terms in shared memory. Then words go to the accumulators, and BinnedSums to the
/// block's partial sums.
template <class Rule>
struct AddInShared : InShared<Rule> {
  using State = typename Rule::State;

  SKEPU_DETAIL_DEVICE explicit AddInShared(const PassTarget<Rule>& of) : InShared<Rule>(of) {
    if constexpr (!Rule::kIsBinned) this->clear();
  }

  SKEPU_DETAIL_DEVICE void take(std::size_t position, typename Rule::Element value) {
    const PassTarget<Rule>& target = this->target;
    if constexpr (Rule::kIsBinned) {
      addAtomically(this->ownStateOf(position), value, *target.accumulators.faults);
    } else {
      mergeAtomically(target.rule, &this->ownStateOf(position), target.rule.encoded(value));
    }
  }

  SKEPU_DETAIL_DEVICE void finish() {
    const PassTarget<Rule>& target = this->target;
    for (unsigned i = threadIdx.x; i < this->size(); i += blockDim.x) {
      State state{};
      if constexpr (Rule::kIsBinned) {
        addEach(state, this->statesOf(i), 1, this->copies(), *target.accumulators.faults);
        target.partials[blockIdx.x * this->size() + i] = state;
      } else {
        for (unsigned copy = 0; copy < this->copies(); ++copy)
          Rule::merge(state, this->statesOf(i)[copy]);
        if (state != 0) AddInGlobal<Rule>(target).merge(i, state);
      }
    }
  }
};

/// The base of the passes that sort terms into buckets. A block has cursors of its own in shared
/// memory.
template <class Rule>
struct ByBucket : Ignore<Rule> {
  using Ignore<Rule>::Ignore;

  SKEPU_DETAIL_DEVICE const auto& buckets() const { return this->target.buckets; }
  SKEPU_DETAIL_DEVICE unsigned* ownCursors() const {
    return sharedAt<unsigned>(this->target.sharedOffset);
  }
  SKEPU_DETAIL_DEVICE unsigned& earlier(unsigned bucket) const {
    return buckets().earlier[blockIdx.x * buckets().count + bucket];
  }
  SKEPU_DETAIL_DEVICE unsigned bucketOf(std::size_t position) const {
    return static_cast<unsigned>(position >> buckets().shift);
  }
};

template <class Rule>
struct CountByBucket : ByBucket<Rule> {
  unsigned long long terms = 0;

  SKEPU_DETAIL_DEVICE explicit CountByBucket(const PassTarget<Rule>& of) : ByBucket<Rule>(of) {
    clearInBlock(this->ownCursors(), this->buckets().count);
  }

  SKEPU_DETAIL_DEVICE void take(std::size_t position, typename Rule::Element) {
    // The hardware joins a warp's increments of one counter in shared memory.
    atomicAdd(this->ownCursors() + this->bucketOf(position), 1);
    ++terms;
  }

  SKEPU_DETAIL_DEVICE void finish() {
    for (unsigned bucket = threadIdx.x; bucket < this->buckets().count; bucket += blockDim.x) {
      const unsigned own = this->ownCursors()[bucket];
      this->earlier(bucket) = own != 0 ? atomicAdd(this->buckets().cursors + bucket, own) : 0;
    }
    terms = sumUpToLane(terms);
    if (laneIndex() == kWarp - 1) atomicAdd(this->buckets().total, terms);
  }
};

/// A term that went to the device's memory by itself would cost as much as a dozen that go
/// together. So each bucket has a *ring* of slots in shared memory, for the places from the first
/// that is not yet written. A term that finds the ring full goes by itself. Many do only if their
/// positions are close, and then so are their places.
template <class Rule>
struct StoreByBucket : ByBucket<Rule> {
  using Term = BucketTerm<typename Rule::Element>;
  using ByBucket<Rule>::buckets;
  using ByBucket<Rule>::ownCursors;
  static constexpr unsigned kInWord = 16 / sizeof(Term), kInSector = 2 * kInWord;

  unsigned turns = 0;

  SKEPU_DETAIL_DEVICE explicit StoreByBucket(const PassTarget<Rule>& of) : ByBucket<Rule>(of) {
    for (unsigned bucket = threadIdx.x; bucket < buckets().count; bucket += blockDim.x) {
      ownCursors()[bucket] = of.buckets.begins[bucket] + this->earlier(bucket);
      if (of.buckets.slots != 0) unwritten()[bucket] = ownCursors()[bucket];
    }
  }

  SKEPU_DETAIL_DEVICE void take(std::size_t position, typename Rule::Element value) {
    const unsigned bucket = this->bucketOf(position);
    const unsigned place = advance(ownCursors(), bucket);
    const Term term{value, static_cast<unsigned>(position)};
    if (buckets().slots != 0 && place - unwritten()[bucket] < buckets().slots) {
      slotOf(bucket, place) = term;
    } else if (place < buckets().capacity) {  // Unless the function puts other terms this time.
      inGlobal(buckets().terms)[place] = term;
    }
  }

  /// A part of a 32-byte sector stays in its ring, since memory would have to read the rest.
  SKEPU_DETAIL_DEVICE void pause() {
    if (buckets().slots == 0 || turns++ != buckets().turnsToFill) return;
    turns = 1;
    __syncthreads();
    emptyRings(kInSector);
    __syncthreads();
  }
  SKEPU_DETAIL_DEVICE void finish() {
    if (buckets().slots != 0) emptyRings(1);
  }

 private:
  SKEPU_DETAIL_DEVICE unsigned* unwritten() const { return ownCursors() + buckets().count; }
  SKEPU_DETAIL_DEVICE Term& slotOf(unsigned bucket, unsigned place) const {
    return sharedAt<Term>(
        this->target.sharedOffset +
        buckets().cursorBytes())[bucket * buckets().slots + (place & (buckets().slots - 1))];
  }

  /// Writes each ring up to a multiple of `unit` places. A few lanes share a bucket.
  SKEPU_DETAIL_DEVICE void emptyRings(unsigned unit) const {
    const unsigned slots = buckets().slots, lanes = min(max(slots / kInWord / 2, 2U), 8U);
    const unsigned shift = __ffs(lanes) - 1, lane = threadIdx.x & (lanes - 1);
#pragma unroll 1
    for (unsigned bucket = threadIdx.x >> shift; bucket < buckets().count;
         bucket += blockDim.x >> shift) {
      const unsigned begin = unwritten()[bucket], next = ownCursors()[bucket];
      const unsigned written = next - begin > slots ? next : max(next & -unit, begin);
      const unsigned end = min(min(written, begin + slots), buckets().capacity);
#pragma unroll 1
      for (unsigned at = (begin & -kInWord) + lane * kInWord; at < end; at += lanes * kInWord) {
        if (at >= begin && at + kInWord <= end) {
          reinterpret_cast<uint4&>(buckets().terms[at]) =
              reinterpret_cast<const uint4&>(slotOf(bucket, at));
        } else if (max(at, begin) < end) {
          buckets().terms[max(at, begin)] = slotOf(bucket, max(at, begin));
        }
      }
      __syncwarp(((1U << lanes) - 1) << (laneIndex() - lane));
      if (lane == 0) unwritten()[bucket] = written;
    }
  }
};

/// Chooses a pass for each rule: `Binned` for BinnedSums, and `Words` for the others.
template <template <class> class Binned, template <class> class Words>
struct Pass {
  template <class Rule>
  using For = std::conditional_t<Rule::kIsBinned, Binned<Rule>, Words<Rule>>;
};

template <int N, class T>
struct Fetched<N, Constant<Target<T>>> {
  Target<T> target;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Constant<Target<T>>&, std::size_t, int) {}
  SKEPU_DETAIL_DEVICE const Target<T>& value(const Constant<Target<T>>&, int) const {
    return target;
  }
};

template <class Leaf>
inline constexpr bool kIsTargetLeaf = false;
template <class T>
inline constexpr bool kIsTargetLeaf<Constant<Target<T>>> = true;

/// What the kernel needs to know of the type of its source.
template <class Source>
struct ScatterSource;

template <class Function, class Indices, class... Leaves>
struct ScatterSource<Apply<NoResult, Function, Fields<Indices, Leaves...>>> {
  static constexpr std::size_t firstTarget() {
    std::size_t leaf = 0;
    static_cast<void>(((kIsTargetLeaf<Leaves> || (++leaf, false)) || ...));
    return leaf;
  }
  static constexpr std::size_t kFirstTarget = firstTarget();
  /// Large blocks fill a multiprocessor with few copies of the States or the cursors.
  static constexpr int kThreads = kTakesIteration<Function> ? kBlock : 2 * kBlock;
  static constexpr int kPackLength = smaller(packLength(kTraffic<Record<Leaves...>>, true), 4);
};

template <class Taker, class T>
__device__ void passTerm(void* taker, std::size_t position, T value) {
  static_cast<Taker*>(taker)->take(position, value);
}

template <class Chosen, int N, class Source, std::size_t... I, class... Rules>
SKEPU_DETAIL_DEVICE void runPass(
    const Source& source, const Fields<std::index_sequence<I...>, PassTarget<Rules>...>& targets,
    std::size_t begin, std::size_t end) {
  Record<typename Chosen::template For<Rules>...> takers{
      {typename Chosen::template For<Rules>(field<I>(targets))}...};
  __syncthreads();
#pragma unroll 1
  for (std::size_t turn = begin; turn < end; turn += blockDim.x * N) {
    const std::size_t first = turn + threadIdx.x * N;
    const int count = first < end ? static_cast<int>(smaller<std::size_t>(end - first, N)) : 0;
    Fetched<N, Source> fetched;
    if (count != 0) fetched.template fetch<Shape::Any>(source, first, count);
    (field<I>(takers).pause(), ...);  // Here the loads are in flight meanwhile.
    ((field<ScatterSource<Source>::kFirstTarget + I>(fetched.arguments)
          .target.link = {field<I>(targets).accumulators.shape,
                          field<I>(targets).accumulators.faults, &field<I>(takers),
                          passTerm<typename Chosen::template For<Rules>, typename Rules::Element>}),
     ...);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) fetched.value(source, k);
    }
  }
  __syncthreads();
  (field<I>(takers).finish(), ...);
}

/// Each block makes the passes over its `span` of iterations. A thread takes N neighbours at a
/// time.
template <int N, class Source, class Targets, class... Passes>
__global__ void __launch_bounds__(ScatterSource<Source>::kThreads)
    scatterKernel(const __grid_constant__ Source source, const __grid_constant__ Targets targets,
                  std::size_t lo, std::size_t hi, std::size_t span) {
  const std::size_t begin = lo + blockIdx.x * span;
  beginKernel(source);
  (runPass<Passes, N>(source, targets, begin, smaller(begin + span, hi)), ...);
}

}  // namespace skepu::detail::gpu
