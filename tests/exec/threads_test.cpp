// Several host threads that call skeletons and reach into containers at once.
#include <barrier>
#include <functional>
#include <latch>
#include <thread>
#include <utility>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {

namespace {

using skepu::Vector;

constexpr int kThreads = 8;

/// Calls `body(k)` for k from 1 to kThreads, each on its own thread, all starting together.
void together(const std::function<void(int)>& body) {
  std::latch ready(kThreads);
  std::vector<std::jthread> threads;
  for (int k = 1; k <= kThreads; ++k) {
    threads.emplace_back([&, k] {
      ready.arrive_and_wait();
      body(k);
    });
  }
}

class ThreadsTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), ThreadsTest);

TEST_P(ThreadsTest, ShareAnInput) {
  for (int round = 0; round < 10; ++round) {
    const Vector<int> in(countingFrom(0, 100'000));
    together([&](int k) {
      // Overlapping ranges, so that one thread widens the window that another is using.
      Vector<int> out(20'000);
      Add<int>::range(spec(), out.begin(), out.end(), in.begin() + k * by(10'000), k);
      EXPECT_TRUE(holds(out, countingFrom(k * 10'001, 20'000)));
    });
  }
}

TEST_P(ThreadsTest, WriteDisjointRangesOfOneContainer) {
  constexpr std::ptrdiff_t kPerThread = 10'007;
  for (int round = 0; round < 20; ++round) {
    Vector<int> v(countingFrom(0, kThreads * kPerThread));
    together([&](int k) {
      const auto first = v.begin() + (k - 1) * kPerThread;
      for (int call = 0; call < 3; ++call)
        Add<int>::range(spec(), first, first + kPerThread, first, 1);
    });
    ASSERT_TRUE(holds(v, countingFrom(3, v.size())));
  }
}

TEST_P(ThreadsTest, WriteInterleavedElementsOfOneContainer) {
  constexpr std::size_t kCount = 40'003;
  // An upload for a strided call copies the gaps too, and the call ignores them. ThreadSanitizer
  // reports that read if another thread writes the gaps by hand.
#ifdef __SANITIZE_THREAD__
  constexpr bool kWritesByHand = false;
#else
  constexpr bool kWritesByHand = true;
#endif
  for (int round = 0; round < 6; ++round) {
    std::vector<int> array = countingFrom(0, kCount);
    Vector<int> v =
        round % 3 == 2 ? Vector<int>(array.data(), kCount, skepu::no_dealloc) : Vector<int>(array);
    together([&](int k) {
      const auto first = v.begin() + (k - 1);
      for (int call = 0; call < 5; ++call) {
        if (kWritesByHand && round % 2 == 1 && k == 1) {  // Beside the others' calls.
          for (std::size_t i = 0; i < kCount; i += kThreads) ++v(i);
          continue;
        }
        const bool isOnHost = round >= 3 && (k + call) % 2 == 0;
        Add<int>::range(isOnHost ? kCpu : spec(), first, v.end(), first, 1, kThreads, kThreads);
      }
    });
    ASSERT_TRUE(holds(v, countingFrom(5, kCount))) << "in round " << round;
  }
}

TEST_P(ThreadsTest, WriteBlocksThatLieInEachOthersGaps) {
  for (int round = 0; round < 4; ++round) {
    skepu::Tensor3<int> t(9, 7, std::size_t{5} * kThreads, 0);
    together([&](int k) {
      for (int call = 0; call < 10; ++call) {
        const bool isOnHost = round >= 2 && (k + call) % 2 == 0;
        increaseBlock(isOnHost ? kCpu : spec(), t, {5 * (k - 1), 5 * k});
      }
    });
    ASSERT_TRUE(holds(t, std::vector(t.size(), 10))) << "in round " << round;
  }
}

TEST_P(ThreadsTest, ReadingOneElementDoesNotHideAWriteToAnother) {
  constexpr int kRounds = 3000;
  Vector<int> v(64);
  std::barrier step(2);
  const std::jthread reader([&] {
    for (int round = 0; round < kRounds; ++round) {
      step.arrive_and_wait();
      EXPECT_EQ(std::as_const(v)(63), round + 1);
      step.arrive_and_wait();
    }
  });
  for (int round = 0; round < kRounds; ++round) {
    add(spec(), v, v, 1);  // Leaves all of it where the call runs, and nowhere else.
    step.arrive_and_wait();
    Add<int>::range(spec(), v.begin(), v.begin() + 8, v.begin(), 1);
    step.arrive_and_wait();
    EXPECT_EQ(std::as_const(v)(0), 2 * (round + 1));
  }
}

TEST_P(ThreadsTest, ReadAndWriteElementsAfterACall) {
  constexpr std::size_t kCount = 500'000;
  Vector<int> v(countingFrom(0, kCount));
  add(spec(), v, v, 1);
  together([&](int k) {
    for (auto i = static_cast<std::size_t>(k - 1); i < kCount; i += kThreads) v(i) += 1;
  });
  add(spec(), v, v, 1);
  together([&](int k) {
    const Vector<int>& in = v;
    for (std::size_t i = 0; i < kCount; i += 97) {
      const std::size_t at = k % 2 == 0 ? i : kCount - 1 - i;
      ASSERT_EQ(k == 1 ? in[at] : in(at), static_cast<int>(at) + 3);
    }
  });
}

TEST(HostThreadsTest, ShareAnInstance) {
  const auto sum = skepu::Reduce(std::plus<int>()).setStartValue(7).setBackend(kCpu);
  together([&](int k) {
    const Vector<int> v(1000, k);
    for (int call = 0; call < 200; ++call) ASSERT_EQ(sum(v), 7 + 1000 * k);
  });
}

TEST(DeviceThreadsTest, MakeTheFirstCallOfTheProcessTogether) {
  if (!isFreshProcess()) {  // Asking would start the devices.
    REQUIRE(needBackend(kCuda));
  }
  IN_FRESH_PROCESS();
  together([](int k) {
    const Vector<int> v(std::vector<int>(10'000, k));
    for (int call = 0; call < 200; ++call) ASSERT_EQ(fold(kCuda, v), 10'000 * k);
  });
}

}  // namespace
}  // namespace support
