// Programs that begin and end in each way that a rank can. tests/project/test_jobs.py starts them.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

namespace io = skepu::io;
using skepu::cluster::mpi_rank;
using skepu::cluster::mpi_size;

SKEPU_FUNCTION int position(skepu::Index1D at) { return static_cast<int>(at.i); }

SKEPU_FUNCTION int faultAtLast(int x) {
#ifdef __CUDA_ARCH__
  if (x == 99) __trap();
#else
  if (x == 99) throw std::runtime_error("a fault");
#endif
  return x;
}

skepu::Vector<int> global(100);
int wrapped[100];
skepu::Vector<int> wrapper(wrapped, 100, skepu::no_dealloc);

int sumOfPositions(skepu::Vector<int>& v = global) {
  static const auto add = skepu::Reduce(std::plus<int>());
  skepu::Map<0>(skepu::fn<position>)(v);
  return add(v);
}

// A line goes out in one piece, or those of other ranks could cut it.
void say(const std::string& line) { std::cout << line + '\n' << std::flush; }

void report() {
  io::cout << std::to_string(sumOfPositions()) + " on " + std::to_string(mpi_size()) + '\n'
           << std::flush;
}

void startMpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
}

void lazily() {
  int hasStarted = 0;
  global.fill(1);
  MPI_Initialized(&hasStarted);
  if (hasStarted != 0) throw std::logic_error("MPI has started early");
  report();
}

void byItself() {
  startMpi();
  report();
  sumOfPositions(wrapper);
  MPI_Finalize();
  say(std::to_string(std::accumulate(wrapped, wrapped + 100, 0) + sumOfPositions()));
}

void withOneThread() {
  MPI_Init(nullptr, nullptr);
  report();
  io::cout << skepu::BackendSpec().CPUThreads() << " thread" << std::endl;
  MPI_Finalize();
}

void inHalves() {
  startMpi();
  int rank = 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
  skepu::cluster::useCommunicator(half);
  MPI_Comm_free(&half);
  global.resize(rank % 2 == 0 ? 100 : 10);
  report();
  MPI_Finalize();
}

void withLateCommunicator() {
  report();
  skepu::cluster::useCommunicator(MPI_COMM_WORLD);
}

void fromAnotherThread() {
  std::thread([] {
    try {
      mpi_rank();
    } catch (const skepu::Error& error) {
      say(error.what());
    }
  }).join();
  report();
}

void leavingEarly() {
  if (mpi_rank() != 1) report();
}

void throwingOnOneRank() {
  if (mpi_rank() == 1) std::thread([] { throw std::runtime_error("rank 1 gives up"); }).join();
  report();
}

void exitingInExternal() {
  skepu::external([] { std::exit(3); });
}

void faultingOnOneDevice() {
  skepu::setGlobalBackendSpec(skepu::Backend::Type::CUDA);
  report();
  try {
    skepu::Map(skepu::fn<faultAtLast>)(global, global);
    skepu::Reduce(std::plus<int>())(global);
  } catch (const skepu::DeviceError&) {
    say("DeviceError");
  }
  skepu::setGlobalBackendSpec(skepu::Backend::Type::CPU);
  report();
}

void readingInput() {
  std::size_t count = 0;
  std::string name;
  io::cin >> name >> count;
  skepu::Vector<int> v(count);
  io::cin >> v;
  const bool hasMore = static_cast<bool>(io::cin >> count);
  say(name + ' ' + std::to_string(v[2]) + (hasMore ? " more" : " end"));
}

void keepingAPointer() {
  const int* kept = global.data();
  sumOfPositions();
  global.flush();
  if (kept[99] != 99) throw std::logic_error("a flush must bring all elements");
  report();
  if (mpi_rank() == 0) say("stale: " + std::to_string(kept[99]));
}

void countingThreads() {
  mpi_rank();
  say(std::to_string(skepu::BackendSpec().CPUThreads()));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> programs = {{"lazily", lazily},
                                                      {"by-itself", byItself},
                                                      {"one-thread", withOneThread},
                                                      {"halves", inHalves},
                                                      {"late-communicator", withLateCommunicator},
                                                      {"another-thread", fromAnotherThread},
                                                      {"leaving", leavingEarly},
                                                      {"throwing", throwingOnOneRank},
                                                      {"exiting", exitingInExternal},
                                                      {"faulting", faultingOnOneDevice},
                                                      {"input", readingInput},
                                                      {"kept-pointer", keepingAPointer},
                                                      {"threads", countingThreads}};
  programs.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::fprintf(stderr, "rank %zu: %s\n", mpi_rank(), error.what());
  return 1;
}
