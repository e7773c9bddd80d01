#include "cluster/job.hpp"

#include <pthread.h>

#include <mutex>

#ifdef SKEPU_OPENMP
#include <omp.h>
#endif

#include "cluster/collective.hpp"
#include "cluster/node.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu {
namespace detail {

constinit std::atomic<bool> mayHaveOtherRanks = kHasMpi;

namespace {

constinit std::atomic<Wire*> jobWire = nullptr;
constinit std::atomic<void (*)() noexcept> lastCollectiveWork = nullptr;
constinit thread_local bool speaksForRank = false;
constinit thread_local int aloneDepth = 0;

/// The running totals behind `cluster::traffic()`.
struct TrafficCounts {
  std::atomic<std::uint64_t> messages, bytes, bytesFromDevices, statusExchanges;
};
constinit TrafficCounts sent;

/// Only one thread ever counts.
void addTo(std::atomic<std::uint64_t>& count, std::uint64_t more) {
  count.store(count.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
}

bool isUndecided() { return mayHaveOtherRanks && jobWire == nullptr; }

bool isInParallelRegion() {
#ifdef SKEPU_OPENMP
  return omp_get_level() != 0;
#else
  return false;
#endif
}

#ifdef SKEPU_MPI

/// A rank stays until all have ended, so that any which still calls is told why it cannot.
void leaveJob() noexcept {
  for (bool haveAllEnded = rankInfo().ranks == 1; !haveAllEnded;) {
    try {
      Collective("the end of its program").agree();
      haveAllEnded = true;
    } catch (...) {
      // The ranks that are still making calls report it.
    }
  }
  if (const auto work = lastCollectiveWork.load()) work();
  mayHaveOtherRanks = false;
}

void enterJob(const void* communicator, std::size_t bytes) {
  Wire& opened = openWire(communicator, bytes, leaveJob);
  jobWire = &opened;
  speaksForRank = true;
  shareOutNode(opened);
  pthread_atfork(nullptr, nullptr, [] { mayHaveOtherRanks = false; });  // A child is no rank.
  mayHaveOtherRanks = rankInfo().ranks > 1;
}

/// Starting MPI takes a good part of a second, which a program that runs by itself is spared.
void decideOnJob() {
  const bool wantsMpi = isMpiRunning() || (!hasMpiEnded() && environment().wasLaunched);
  if (hasMpiEnded() || !environment().usesMpi.value_or(wantsMpi)) {
    mayHaveOtherRanks = false;
  } else if (isMpiMainThread()) {
    enterJob(nullptr, 0);
  }
}

#endif

const RankInfo& certainRankInfo(const char* function) {
  joinJob();
  if (!isUndecided()) return rankInfo();
  throw Error(concat("skepu::cluster::", function,
                     ": only the main thread can join the job, and it has not yet. Call "
                     "cluster::mpi_rank() there before starting other threads."));
}

}  // namespace

void joinJob() {
#ifdef SKEPU_MPI
  if (!isUndecided()) return;
  static const Immortal<std::mutex> deciding;
  const std::lock_guard lock(*deciding);
  if (isUndecided()) decideOnJob();
#endif
}

void adoptCommunicator([[maybe_unused]] const void* handle, [[maybe_unused]] std::size_t bytes) {
  const char* obstacle =
      "the library was built without MPI. Configure it with -DSKEPU_ENABLE_MPI=ON";
#ifdef SKEPU_MPI
  obstacle = !isMpiRunning()      ? "MPI is not running. Call MPI_Init_thread first"
             : !isMpiMainThread() ? "this thread has not started MPI. Call it on the one that has"
             : jobWire != nullptr
                 ? "the library already has a communicator. Call this once, before "
                   "any skeleton and anything else in skepu::cluster"
                 : nullptr;
  if (obstacle == nullptr) return enterJob(handle, bytes);
#endif
  throw Error(concat("skepu::cluster::useCommunicator: ", obstacle, '.'));
}

bool isCollective() {
  joinJob();
  return mayHaveOtherRanks && speaksForRank && aloneDepth == 0 && !isInParallelRegion();
}

Wire& wire() { return *jobWire; }

Alone::Alone() { ++aloneDepth; }
Alone::~Alone() { --aloneDepth; }

void setLastCollectiveWork(void (*work)() noexcept) { lastCollectiveWork = work; }

void countMessage(std::size_t bytes, bool isFromDevice) {
  addTo(sent.messages, 1);
  addTo(sent.bytes, bytes);
  if (isFromDevice) addTo(sent.bytesFromDevices, bytes);
}

void countStatusExchange() { addTo(sent.statusExchanges, 1); }

}  // namespace detail

std::size_t cluster::mpi_rank() { return detail::certainRankInfo("mpi_rank").rank; }
std::size_t cluster::mpi_size() { return detail::certainRankInfo("mpi_size").ranks; }

cluster::Traffic cluster::traffic() {
  const auto& sent = detail::sent;
  return {sent.messages, sent.bytes, sent.bytesFromDevices, sent.statusExchanges};
}

}  // namespace skepu
