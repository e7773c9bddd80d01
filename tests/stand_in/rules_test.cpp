// The stand-in notices each broken rule, so that a test which passes through it means something.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include "stand_in/machine.hpp"

namespace {

/// A stream, an event and some memory, all of one GPU.
struct Resources {
  explicit Resources(int ordinal) {
    cudaSetDevice(ordinal);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDefault);
    cudaMalloc(&memory, 64);
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  void* memory = nullptr;
};

/// Expects `call` to abort, with GPU 2 current. It may use the resources `a` and `b` of GPUs 1
/// and 2.
#define EXPECT_REFUSED(call, rule)                \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_DEATH(                                   \
      {                                           \
        const Resources a(1);                     \
        const Resources b(2);                     \
        call;                                     \
      },                                          \
      rule)

TEST(StandInRulesTest, LaunchNeedsAStreamOfTheCurrentGpu) {
  cudaLaunchConfig_t config{};
  EXPECT_REFUSED((config.stream = a.stream, cudaLaunchKernelExC(&config, nullptr, nullptr)),
                 "the stream must be the current GPU's");
}

TEST(StandInRulesTest, EventsStayOnTheirGpu) {
  EXPECT_REFUSED(cudaEventRecord(a.event, b.stream), "event and the stream must be of one GPU");
  float time = 0;
  EXPECT_REFUSED(cudaEventElapsedTime(&time, a.event, b.event), "both events must be of one GPU");
}

TEST(StandInRulesTest, MemoryStaysOnItsGpu) {
  EXPECT_REFUSED(cudaMemcpyAsync(b.memory, a.memory, 64, cudaMemcpyDefault, b.stream),
                 "memory is of GPU 1, not of GPU 2");
  EXPECT_REFUSED(cudaMemcpyPeerAsync(b.memory, 2, a.memory, 3, 64, b.stream),
                 "memory is of GPU 1, not of GPU 3");
  EXPECT_REFUSED(cudaFreeAsync(b.memory, b.stream), "must be from a pool");
}

}  // namespace
