// A signal handler may run on a small stack, and can safely call neither CUDA nor malloc. So it
// only hands the fault to a service thread, and waits for that to open the page.
#include "memory/page_faults.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "memory/buffer_state.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "runtime/inside_call.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

/// The registered page ranges, and their buffers.
struct EnteredPages {
  ForkSafeMutex mutex;
  std::map<const std::byte*, std::pair<const std::byte*, BufferState*>> byFirst;  ///< With the end.
};

EnteredPages& enteredPages() {
  static const Immortal<EnteredPages> instance;
  return *instance;
}

enum class Answer { Opened, Busy, NotOurs };

/// A fault, on the stack of the thread that waits for it.
struct PageFault {
  const void* address;
  std::optional<HostAccess> access;  ///< Empty where the system does not tell a read from a write.
  bool isInCall;
  Answer answer = Answer::NotOurs;
  PageFault* next = nullptr;
  sem_t isResolved = {};
};

constinit std::atomic<PageFault*> waitingFaults = nullptr;
constinit std::atomic<pid_t> servedProcess = 0;  // A forked child has no service thread.
sem_t hasFaults;
constinit thread_local bool isResolving = false;

void resolve(PageFault& fault) noexcept {
  isResolving = true;
  try {
    if (BufferState* owner = ownerOfPage(fault.address)) {
      const bool isOpen = owner->openForPointer(fault.address, fault.access, fault.isInCall);
      fault.answer = isOpen ? Answer::Opened : Answer::Busy;
    }
  } catch (const std::exception& error) {
    stopProgram(concat("skepu: the program used a pointer, reference or span into a container, at ",
                       fault.address, ", whose values cannot be fetched. ", error.what()));
  }
  isResolving = false;
}

void* serve(void*) {
  for (;;) {
    if (sem_wait(&hasFaults) != 0) continue;
    for (PageFault* fault = waitingFaults.exchange(nullptr); fault != nullptr;) {
      PageFault& present = *std::exchange(fault, fault->next);
      resolve(present);
      sem_post(&present.isResolved);
    }
  }
}

void startServiceThread() {
  sem_init(&hasFaults, 0, 0);
  // The thread must not take the signals that are sent to the program.
  sigset_t others, before;
  sigfillset(&others);
  sigdelset(&others, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &others, &before);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, serve, nullptr) == 0) {
    pthread_detach(thread);
    servedProcess = getpid();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void awaitAnswer(PageFault& fault) {
  if (servedProcess != getpid()) return resolve(fault);
  sem_init(&fault.isResolved, 0, 0);
  fault.next = waitingFaults;
  while (!waitingFaults.compare_exchange_weak(fault.next, &fault)) {
  }
  sem_post(&hasFaults);
  while (sem_wait(&fault.isResolved) != 0) {
  }
}

/// What the faulting instruction wanted. `None` is the fetch of an instruction.
std::optional<HostAccess> accessOf([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  constexpr greg_t kWrite = 2, kFromUser = 4, kInstruction = 16;
  const greg_t code = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR];
  if ((code & kInstruction) != 0) return HostAccess::None;
  if ((code & kFromUser) != 0) return (code & kWrite) != 0 ? HostAccess::Write : HostAccess::Read;
#endif
  return std::nullopt;
}

/// Does what the system would have done with `action` in the place of our handler.
void passOn(const struct sigaction& action, siginfo_t* info, void* context) {
  const bool isFunction = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  const bool wasSent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && wasSent) return;
  if (!isFunction || (action.sa_flags & SA_RESETHAND) != 0) std::signal(SIGSEGV, SIG_DFL);
  if (!isFunction) {
    if (wasSent) std::raise(SIGSEGV);
    return;  // The instruction faults again.
  }
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, SIGSEGV);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(SIGSEGV, info, context)
                                      : action.sa_handler(SIGSEGV);
}

// A handler that the program installs later may pass faults on to ours, which is then installed
// again on top of it. Each of those layers is a function of its own, so the chain has an end.
constexpr std::size_t kLayers = 16;
std::array<struct sigaction, kLayers> beneath;

void handle(std::size_t layer, siginfo_t* info, void* context) {
  const int savedErrno = errno;
  PageFault fault{info->si_addr, accessOf(context), false};
  // In a plugin, a thread's first use of a thread_local allocates. So a wild pointer, which may be
  // malloc's own, must not get that far.
  if (info->si_code == SEGV_ACCERR && fault.access != HostAccess::None && !isResolving) {
    fault.isInCall = isInsideCall();
    awaitAnswer(fault);
  }
  constexpr timespec kPause{0, 50'000};
  if (fault.answer == Answer::Busy) nanosleep(&kPause, nullptr);
  errno = savedErrno;
  if (fault.answer == Answer::NotOurs) passOn(beneath[layer], info, context);
}

using Handler = void (*)(int, siginfo_t*, void*);

template <std::size_t... Layer>
constexpr std::array<Handler, kLayers> handlersFor(std::index_sequence<Layer...>) {
  return {[](int, siginfo_t* info, void* context) { handle(Layer, info, context); }...};
}
constexpr std::array kHandlers = handlersFor(std::make_index_sequence<kLayers>{});

}  // namespace

void enterPages(std::span<const std::byte> pages, BufferState& owner) {
  const std::lock_guard lock(enteredPages().mutex);
  enteredPages().byFirst[pages.data()] = {pages.data() + pages.size(), &owner};
}

void removePages(const std::byte* first) noexcept {
  const std::lock_guard lock(enteredPages().mutex);
  enteredPages().byFirst.erase(first);
}

BufferState* ownerOfPage(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::lock_guard lock(enteredPages().mutex);
  const auto after = enteredPages().byFirst.upper_bound(byte);
  if (after == enteredPages().byFirst.begin()) return nullptr;
  const auto [end, owner] = std::prev(after)->second;
  return byte < end ? owner : nullptr;
}

void catchPageFaults() noexcept {
  static const Immortal<ForkSafeMutex> mutex;
  static constinit std::size_t layers = 0;
  const std::lock_guard lock(*mutex);
  struct sigaction present {};
  sigaction(SIGSEGV, nullptr, &present);
  if (std::ranges::count(kHandlers, present.sa_sigaction) != 0) return;
  if (layers == 0) startServiceThread();
  std::size_t layer = 0;
  while (layer < layers && beneath[layer].sa_sigaction != present.sa_sigaction) ++layer;
  layer = std::min(layer, kLayers - 1);
  layers = std::max(layers, layer + 1);
  beneath[layer] = present;
  struct sigaction ours {};
  ours.sa_sigaction = kHandlers[layer];
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER;
  sigaction(SIGSEGV, &ours, nullptr);
}

void stopProgram(std::string_view message) noexcept {
  log(LogLevel::Error, message);
  std::abort();
}

}  // namespace skepu::detail
