// A pointer, reference or span into a container stays right wherever the calls run.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <latch>
#include <numeric>
#include <thread>
#include <utility>

#include "skepu/containers/tensor.hpp"
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::Vector;

/// Within a page, round one, several blocks, and storage with huge pages.
constexpr std::size_t kLengths[] = {1, 3, 1023, 1025, 50'001, 1'100'003};

bool shows(std::span<const int> kept, const std::vector<int>& expected) {
  return std::ranges::equal(kept, expected);
}

void checkKeptSpans(const skepu::BackendSpec& spec, Vector<int>& v) {
  const std::span<int> kept = v.write();
  const std::size_t n = kept.size();
  SCOPED_TRACE(n);
  for (const int k : {1, 2, 3}) {
    std::ranges::fill(kept, k);
    EXPECT_EQ(fold(spec, v), k * static_cast<std::int64_t>(n));
  }
  std::iota(kept.begin(), kept.end(), 0);
  for (const int k : {1, 2, 3}) {
    add(spec, v, v, 10);
    EXPECT_EQ(kept[n / 2], static_cast<int>(n / 2) + 10 * k);
  }
  EXPECT_TRUE(shows(kept, countingFrom(30, n)));
  add(spec, v, v, 1);
  kept[n - 1] = -5;  // The first access is a write, and the rest of its page must survive.
  add(spec, v, v, 1);
  std::vector<int> expected = countingFrom(32, n);
  expected.back() = -4;
  EXPECT_TRUE(shows(kept, expected));
}

void checkKeptSpans(const skepu::BackendSpec& spec) {
  for (const std::size_t n : kLengths) {
    Vector<int> v(n);
    checkKeptSpans(spec, v);
  }
}

// OpenBLAS 0.3.21's zdot loads the element one stride past either end of a vector.
TEST(HostStorageTest, BytesJustOutsideTheElementsAreMapped) {
  constexpr std::size_t kMargin = 256;
  const auto isReadable = [](const char* address) {  // The kernel checks, and raises no signal.
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    const bool isCopied = syscall(SYS_write, ends[1], address, 1) == 1;
    for (const int end : ends) close(end);
    return isCopied;
  };
  for (const std::size_t n : {1 << 12, (1 << 16) - 512, 1 << 22}) {
    std::vector<Vector<char>> vectors(16, Vector<char>(n));
    std::vector<void*> fences;  // So that one vector's pages do not lie beside the next one's.
    for (Vector<char>& v : vectors) {
      const char* first = v.data();
      fences.push_back(mmap(nullptr, 2 * n, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      EXPECT_TRUE(isReadable(first - kMargin) && isReadable(first + n + kMargin - 1)) << n;
    }
    for (void* fence : fences) munmap(fence, 2 * n);
  }
}

class KeptPointerTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), KeptPointerTest);

TEST_P(KeptPointerTest, SpanIsReadAndWrittenBetweenCalls) { checkKeptSpans(spec()); }

TEST_P(KeptPointerTest, EveryWayToAnElementStaysGood) {
  using Way = const int* (*)(Vector<int>&);
  const Way ways[] = {[](Vector<int>& v) { return v.read().data(); },
                      [](Vector<int>& v) -> const int* { return v.getAddress(); },
                      [](Vector<int>& v) -> const int* { return v.hostProxy().data; },
                      [](Vector<int>& v) -> const int* { return &v[0]; },
                      [](Vector<int>& v) -> const int* { return &v(0); },
                      [](Vector<int>& v) { return &std::as_const(v).at(0); },
                      [](Vector<int>& v) -> const int* { return &*v.begin(); }};
  constexpr std::size_t kElements = 70'001;
  for (const Way& way : ways) {
    SCOPED_TRACE(&way - ways);
    Vector<int> v(countingFrom(0, kElements));
    add(spec(), v, v, 1);
    const int* first = way(v);
    EXPECT_TRUE(shows({first, kElements}, countingFrom(1, kElements)));
    add(spec(), v, v, 1);
    EXPECT_TRUE(shows({first, kElements}, countingFrom(2, kElements)));
  }
}

TEST_P(KeptPointerTest, ReferenceIntoAMatrixOrATensorReachesItsWholeRow) {
  constexpr std::size_t kCols = 65'536;
  skepu::Matrix<float> m(8, kCols, 1.F);
  increase(spec(), m, 2);
  const float* row = &m(3, 0);
  EXPECT_EQ(std::accumulate(row, row + kCols, 0.0), 3.0 * kCols);

  skepu::Tensor3<int> t(2, 3, kCols, 1);
  int& corner = t(1, 2, kCols - 1);
  add<int>(spec(), t, t, 4);
  EXPECT_EQ(std::exchange(corner, 6), 5);
  EXPECT_EQ(fold<int>(spec(), t), 5 * static_cast<std::int64_t>(t.size()) + 1);
}

TEST_P(KeptPointerTest, ElementsThatStraddlePagesStayWhole) {
  constexpr std::size_t kElements = 30'011;
  Vector<Bytes<12>> v(kElements, {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}});
  const std::span<Bytes<12>> kept = v.write();
  std::vector<Bytes<12>> expected(kept.begin(), kept.end());
  for (std::ptrdiff_t first = 0; first < 30'000; first += 2731) {
    Add<Bytes<12>>::range(spec(), v.begin() + first, v.end() - first / 9000, v.begin() + first, 3);
    for (auto it = expected.begin() + first; it != expected.end() - first / 9000; ++it) {
      for (std::uint8_t& byte : it->byte) byte = static_cast<std::uint8_t>(byte + 3);
    }
    ++kept[first].byte[11];
    ++expected[first].byte[11];
  }
  EXPECT_TRUE(sameElements<Bytes<12>>(kept, expected));
}

TEST_P(KeptPointerTest, SpanFollowsTheDataThroughFillSwapAndMove) {
  Vector<int> v(countingFrom(0, 5000)), other(3);
  const std::span<const int> kept = v.read();
  add(spec(), v, v, 1);
  v.fill(kept[41]);
  EXPECT_TRUE(shows(kept, std::vector<int>(5000, 42)));
  swap(v, other);
  Vector<int> moved(std::move(other));
  add(spec(), moved, moved, 1);
  moved.releaseDeviceAllocations();
  EXPECT_TRUE(shows(kept, std::vector<int>(5000, 43)));
}

TEST_P(KeptPointerTest, WrappedArrayAlwaysAgreesWithItsVector) {
  for (const std::size_t n : kLengths) {
    std::vector<int> array(n);
    Vector<int> borrowing(array.data(), n, skepu::no_dealloc);
    checkKeptSpans(spec(), borrowing);
    int* given = new int[n]();
    Vector<int> owning(given, n);
    given[n - 1] = 7;
    EXPECT_EQ(fold(spec(), owning), 7);
    given[0] += 2;
    add(spec(), owning, owning, 1);
    EXPECT_EQ(std::accumulate(given, given + n, std::size_t{0}), n + 9);
  }
}

TEST_P(KeptPointerTest, VectorMayWrapAnotherOnesElements) {
  constexpr std::size_t kElements = 40'000;
  Vector<int> whole(countingFrom(0, kElements));
  int* first = whole.data();
  add(spec(), whole, whole, 1);
  {
    Vector<int> tail(first + 10, kElements - 10, skepu::no_dealloc);
    add(spec(), tail, tail, 1);
    add(spec(), whole, whole, 1);
    EXPECT_TRUE(holds(tail, countingFrom(13, kElements - 10)));
  }
  EXPECT_EQ(first[9], 11);
  checkKeptSpans(spec(), whole);
}

TEST_P(KeptPointerTest, TinyContainersBeyondThoseWithPagesStayRightToo) {
  std::vector<Vector<int>> many(4200, Vector<int>{1, 2, 3});
  checkKeptSpans(spec(), many.back());
  checkKeptSpans(spec(), many.front());
}

TEST_P(KeptPointerTest, ContainersBeyondThoseThatAreProtectedStayRightToo) {
  std::vector<Vector<int>> many(16'500, Vector<int>(300));
  for (Vector<int>& v : many) v(0) = 1;
  checkKeptSpans(spec(), many.back());
  checkKeptSpans(spec(), many.front());
}

class KeptPointerThreadsTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), KeptPointerThreadsTest);

TEST_P(KeptPointerThreadsTest, ThreadsReadAndWriteThroughOneSpan) {
  constexpr std::size_t kElements = 300'007, kThreads = 8;
  Vector<int> v(countingFrom(0, kElements));
  const std::span<int> kept = v.write();
  for (int round = 0; round < 6; ++round) {
    add(spec(), v, v, 1);
    std::latch ready(kThreads);
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < kThreads; ++k) {
      threads.emplace_back([&, k] {
        ready.arrive_and_wait();
        std::size_t wrong = 0;
        for (std::size_t i = k; i < kElements; i += kThreads) {
          wrong += kept[i]++ != static_cast<int>(i) + 2 * round + 1 ? 1 : 0;
        }
        EXPECT_EQ(wrong, 0U);
      });
    }
  }
  EXPECT_TRUE(holds(v, countingFrom(12, kElements)));
}

TEST_P(KeptPointerThreadsTest, OneThreadWritesThePageThatAnothersCallsEndOn) {
  constexpr int kRounds = 200;
  Vector<int> v(300'000);
  volatile int* last = &v.write().back();
  {
    const std::jthread writer([&] {
      for (int round = 0; round < kRounds; ++round) {
        *last = *last + 1;
        std::this_thread::yield();
      }
    });
    for (int call = 0; call < 10; ++call) {
      Add<int>::range(spec(), v.begin(), v.end() - 1, v.begin(), 1);
    }
  }
  EXPECT_EQ(fold(spec(), v), 10 * 299'999 + kRounds);
}

class DeviceKeptPointerTest : public DeviceTest {};

TEST_F(DeviceKeptPointerTest, LoopOfCallsMovesNothingAfterTheFirst) {
  for (const std::size_t n : kLengths) {
    Vector<int> v(n);
    int* first = v.data();
    std::iota(first, first + n, 0);
    for (int call = 0; call < 5; ++call) add(kCuda, v, v, 1);
    EXPECT_EQ(takeMoved(), (Moved{n * sizeof(int), 0}));
    EXPECT_TRUE(shows({first, n}, countingFrom(5, n)));
    add(kCuda, v, v, 1);  // Reading has kept the device's copy.
    EXPECT_EQ(takeMoved(), (Moved{0, n * sizeof(int)}));
  }
}

TEST_F(DeviceKeptPointerTest, OneElementMovesAboutOneBlock) {
  Vector<int> v(1'000'000);
  int* first = v.data();
  add(kCuda, v, v, 1);
  takeMoved();
  first[500'000] += 7;
  EXPECT_EQ(fold(kCuda, v), 1'000'007);
  const Moved moved = takeMoved();
  const auto most = static_cast<std::size_t>((64 << 10) + 2 * sysconf(_SC_PAGESIZE));
  EXPECT_LE(moved.down, most);
  EXPECT_LE(moved.up, most);
}

TEST_F(DeviceKeptPointerTest, ScatteredLooksDoNotExhaustTheSystemsMappings) {
  constexpr std::size_t kGap = 3 * (16 << 10), kLooks = 700;
  Vector<int> v(kGap * kLooks);
  const std::span<int> kept = v.write();
  add(kCuda, v, v, 1);
  takeMoved();
  for (std::size_t look = 0; look < kLooks; ++look) ASSERT_EQ(kept[look * kGap], 1);
  EXPECT_EQ(takeMoved().down, kept.size_bytes());  // It has given up on single blocks.
}

TEST_F(DeviceKeptPointerTest, WrappedArrayMayBeToldToStayOnTheDevice) {
  std::vector<int> array = countingFrom(0, 1000);
  Vector<int> v(array.data(), array.size(), skepu::no_dealloc);
  v.setAutoFlush(false);
  for (int call = 0; call < 5; ++call) add(kCuda, v, v, 1);
  EXPECT_EQ(takeMoved(), (Moved{4000, 0}));
  v.flush();
  EXPECT_EQ(array, countingFrom(5, 1000));
  add(kCuda, v, v, 1);
  v.setAutoFlush(true);
  EXPECT_EQ(array, countingFrom(6, 1000));
}

TEST_F(DeviceKeptPointerTest, WorksWhereTheSystemCannotMovePagesAside) {
  IN_FRESH_PROCESS();
  // As Linux before 5.7 does, refuse the flag MREMAP_DONTUNMAP.
  sock_filter program[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mremap, 0, 3),
                           BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[3])),
                           BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 4, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(program), program};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
  checkKeptSpans(kCuda);
  // Ranges that end within pages, whose other elements only the host has.
  Vector<int> v(countingFrom(0, 9000));
  const std::span<const int> kept = v.write();
  Add<int>::range(kCuda, v.begin() + 100, v.begin() + 5000, v.begin() + 100, 0);
  EXPECT_EQ(Fold<int>::range(kCuda, v.begin(), v.begin() + 100), 4950);
  EXPECT_TRUE(shows(kept, countingFrom(0, 9000)));
}

// The program's own handlers.

sigjmp_buf afterFault;
struct sigaction beneathOwn;
volatile char* closedPage = nullptr;

void catchOwnFault(int signal, siginfo_t* info, void* context) {
  if (info->si_addr == closedPage) siglongjmp(afterFault, 1);
  beneathOwn.sa_sigaction(signal, info, context);
}

void installOwnHandler() {
  static std::array<char, 64 << 10> stack;
  const stack_t alternate{stack.data(), 0, stack.size()};
  ASSERT_EQ(sigaltstack(&alternate, nullptr), 0);
  closedPage = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  struct sigaction action {};
  action.sa_sigaction = catchOwnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  ASSERT_EQ(sigaction(SIGSEGV, &action, &beneathOwn), 0);
}

bool ownHandlerGetsItsFault() {
  if (sigsetjmp(afterFault, 1) != 0) return true;
  *closedPage = 1;
  return false;
}

bool isOwnHandlerOnTop() {
  struct sigaction present {};
  sigaction(SIGSEGV, nullptr, &present);
  return present.sa_sigaction == catchOwnFault;
}

TEST_F(DeviceKeptPointerTest, HandlerComesOnlyOnceADeviceHoldsDataWithAPointer) {
  IN_FRESH_PROCESS();
  installOwnHandler();
  checkKeptSpans(kCpu);
  Vector<int> unseen(countingFrom(0, 5000));
  add(kCuda, unseen, unseen, 1);
  unseen.flush();
  EXPECT_TRUE(isOwnHandlerOnTop());
  checkKeptSpans(kCuda);
  EXPECT_FALSE(isOwnHandlerOnTop());
  EXPECT_TRUE(ownHandlerGetsItsFault());
  checkKeptSpans(kCuda);
}

TEST_F(DeviceKeptPointerTest, LaterHandlerMayPassFaultsOn) {
  IN_FRESH_PROCESS();
  Vector<int> v(5000, 1);
  const int* first = v.data();
  add(kCuda, v, v, 1);
  installOwnHandler();
  EXPECT_EQ(first[4999], 2);
  EXPECT_TRUE(ownHandlerGetsItsFault());
  checkKeptSpans(kCuda);
  EXPECT_TRUE(ownHandlerGetsItsFault());
}

TEST_F(DeviceKeptPointerTest, StrayAccessStillEndsTheProgram) {
  IN_FRESH_PROCESS();
  std::signal(SIGSEGV, SIG_DFL);  // In the place of a sanitizer's.
  checkKeptSpans(kCuda);
  closedPage = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    *closedPage = 1;
    _exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV) << status;
}

}  // namespace
}  // namespace support
