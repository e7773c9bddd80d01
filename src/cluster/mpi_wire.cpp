#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <vector>

#include "cluster/wire.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

#define MpiSafeCall(call) checkMpi((call), #call)

namespace skepu::detail {
namespace {

constexpr int kTradeTag = 1, kBatchTag = 2;
/// A count is an `int`, so anything longer goes in pieces.
constexpr std::size_t kLongestMessage = std::size_t{1} << 30;

void checkMpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  const bool isKnown = MPI_Error_string(status, text.data(), &length) == MPI_SUCCESS;
  log(LogLevel::Error, concat(call, " failed with status ", status, isKnown ? ": " : "",
                              text.data(), ". MPI cannot go on, so the job ends."));
  static_cast<void>(MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE));
  std::abort();
}

int toMpi(std::size_t rank) {
  return rank == Wire::kNobody ? MPI_PROC_NULL : static_cast<int>(rank);
}

std::size_t rankIn(MPI_Comm communicator) {
  int rank = 0;
  MpiSafeCall(MPI_Comm_rank(communicator, &rank));
  return static_cast<std::size_t>(rank);
}

std::size_t sizeOf(MPI_Comm communicator) {
  int size = 0;
  MpiSafeCall(MPI_Comm_size(communicator, &size));
  return static_cast<std::size_t>(size);
}

/// The standard has no such question. MPICH and its derivatives answer it for this run, and then
/// take device memory on every network. Open MPI says yes even where its support is switched off,
/// or its transport has none, and then crashes. So it is not asked.
bool isKnownToTakeDeviceMemory() {
#ifdef OPEN_MPI
  return false;
#else
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
#endif
}

/// The piece of a message that begins at `offset`, which may be empty.
template <class Byte>
std::span<Byte> pieceOf(std::span<Byte> message, std::size_t offset) {
  const std::span<Byte> rest = message.subspan(std::min(offset, message.size()));
  return rest.first(std::min(rest.size(), kLongestMessage));
}

/// The Wire over MPI. It uses a duplicate communicator, so its messages never match the program's.
class MpiWire final : public Wire {
 public:
  MpiWire(MPI_Comm parent, void (*onEnd)() noexcept) : onEnd_(onEnd) {
    MpiSafeCall(MPI_Comm_dup(parent, &all_));
    MpiSafeCall(MPI_Comm_set_errhandler(all_, MPI_ERRORS_RETURN));
    MpiSafeCall(MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_));
    // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
    int key = 0;
    MpiSafeCall(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end, &key, nullptr));
    MpiSafeCall(MPI_Comm_set_attr(MPI_COMM_SELF, key, this));
    MpiSafeCall(MPI_Comm_free_keyval(&key));
  }

  std::size_t rank() const override { return rankIn(all_); }
  std::size_t ranks() const override { return sizeOf(all_); }
  std::size_t ranksOnNode() const override { return sizeOf(node_); }

  bool allowsThreads() const override {
    int level = 0;
    MpiSafeCall(MPI_Query_thread(&level));
    return level >= MPI_THREAD_FUNNELED;
  }

  bool takesDeviceMemory() const override {
    if (const std::optional<bool> said = environment().cudaAwareMpi) return *said;
    return isKnownToTakeDeviceMemory();
  }

  std::size_t gatherOnNode(std::span<const std::byte> own, std::byte* all) override {
    const int count = static_cast<int>(own.size());
    MpiSafeCall(MPI_Allgather(own.data(), count, MPI_BYTE, all, count, MPI_BYTE, node_));
    return rankIn(node_);
  }

  void trade(std::size_t to, std::span<const std::byte> out, std::size_t from,
             std::span<std::byte> in) override {
    for (std::size_t done = 0; done < std::max(out.size(), in.size()); done += kLongestMessage) {
      const auto outgoing = pieceOf(out, done);
      const auto received = pieceOf(in, done);
      MpiSafeCall(MPI_Sendrecv(outgoing.data(), static_cast<int>(outgoing.size()), MPI_BYTE,
                               toMpi(outgoing.empty() ? kNobody : to), kTradeTag, received.data(),
                               static_cast<int>(received.size()), MPI_BYTE,
                               toMpi(received.empty() ? kNobody : from), kTradeTag, all_,
                               MPI_STATUS_IGNORE));
    }
  }

  void reserve(std::size_t messages, std::size_t bytes) override {
    requests_.reserve(messages + bytes / kLongestMessage);
    statuses_.resize(requests_.capacity());
  }

  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): `finish` waits for them.
  void startSending(std::size_t to, std::span<const std::byte> out) override {
    for (std::size_t done = 0; done < out.size(); done += kLongestMessage) {
      const auto piece = pieceOf(out, done);
      MpiSafeCall(MPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, toMpi(to),
                            kBatchTag, all_, &requests_.emplace_back()));
    }
  }

  void startReceiving(std::size_t from, std::span<std::byte> in) override {
    for (std::size_t done = 0; done < in.size(); done += kLongestMessage) {
      const auto piece = pieceOf(in, done);
      MpiSafeCall(MPI_Irecv(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, toMpi(from),
                            kBatchTag, all_, &requests_.emplace_back()));
    }
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

  void nudge() override {
    int isDone = 0;
    MpiSafeCall(causeOf(MPI_Testall(pending(), requests_.data(), &isDone, statuses_.data())));
  }

  void finish() override {
    MpiSafeCall(causeOf(MPI_Waitall(pending(), requests_.data(), statuses_.data())));
    requests_.clear();
  }

 private:
  static int end(MPI_Comm /*self*/, int /*key*/, void* value, void* /*extra*/) {
    auto& wire = *static_cast<MpiWire*>(value);
    wire.finish();  // A user function may have called `exit`.
    wire.onEnd_();
    MpiSafeCall(MPI_Comm_free(&wire.node_));
    MpiSafeCall(MPI_Comm_free(&wire.all_));
    return MPI_SUCCESS;
  }

  int pending() const { return static_cast<int>(requests_.size()); }

  /// The status of a batch says only that one of its messages has failed.
  int causeOf(int status) const {
    for (std::size_t i = 0; status == MPI_ERR_IN_STATUS && i < requests_.size(); ++i) {
      const int own = statuses_[i].MPI_ERROR;
      if (own != MPI_SUCCESS && own != MPI_ERR_PENDING) return own;
    }
    return status;
  }

  MPI_Comm all_ = MPI_COMM_NULL, node_ = MPI_COMM_NULL;
  void (*onEnd_)() noexcept;
  std::vector<MPI_Request> requests_;
  std::vector<MPI_Status> statuses_;
};

constinit pid_t mpiOwner = 0;

/// Any other thread that exits leaves MPI running, and the launcher then ends the job.
void endMpi() {
  if (gettid() == mpiOwner && isMpiRunning()) MpiSafeCall(MPI_Finalize());
}

void startMpi() {
  int provided = 0;
  MpiSafeCall(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  mpiOwner = gettid();
  std::atexit(endMpi);
}

}  // namespace

bool hasMpiEnded() {
  int hasEnded = 0;
  MpiSafeCall(MPI_Finalized(&hasEnded));
  return hasEnded != 0;
}

bool isMpiRunning() {
  int hasBegun = 0;
  MpiSafeCall(MPI_Initialized(&hasBegun));
  return hasBegun != 0 && !hasMpiEnded();
}

bool isMpiMainThread() {
  if (!isMpiRunning()) return gettid() == getpid();
  int isMain = 0;
  MpiSafeCall(MPI_Is_thread_main(&isMain));
  return isMain != 0;
}

Wire& openWire(const void* communicator, std::size_t bytes, void (*onEnd)() noexcept) {
  MPI_Comm parent = MPI_COMM_WORLD;
  if (communicator != nullptr) {
    constexpr std::size_t kHandleBytes = sizeof(MPI_Comm);  // NOLINT(bugprone-sizeof-expression)
    int isInter = 0;
    if (bytes == kHandleBytes) std::memcpy(&parent, communicator, bytes);
    if (parent != MPI_COMM_NULL) MpiSafeCall(MPI_Comm_test_inter(parent, &isInter));
    if (bytes != kHandleBytes || parent == MPI_COMM_NULL || isInter != 0) {
      throw Error(concat("skepu::cluster::useCommunicator: the argument is ",
                         bytes != kHandleBytes ? "no MPI_Comm of the MPI that skepu was built with"
                         : isInter != 0        ? "an intercommunicator"
                                               : "MPI_COMM_NULL",
                         ". Pass an intracommunicator to which this rank belongs."));
    }
  }
  if (!isMpiRunning()) startMpi();
  static const Immortal<MpiWire> wire(parent, onEnd);
  return *wire;
}

}  // namespace skepu::detail
