// Where this process stands among the ranks of an MPI job. Without MPI it is the only one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "skepu/core/function_ref.hpp"

namespace skepu {
namespace detail {

/// Whether what this thread does now is done by all ranks together. It is not with one rank, on any
/// thread but MPI's main one, in an OpenMP region, in a user function or in the body of `external`.
bool isCollective();

// Each of these is collective if `isCollective()`. `what` names the operation in error messages. An
// exception on any rank is thrown on all.

void runOnEveryRank(const char* what, FunctionRef<void()> body);
void runOnFirstRank(const char* what, FunctionRef<void()> body);
/// Gives every rank the bytes, or the text, that rank 0 has there.
void takeFromFirstRank(const char* what, void* data, std::size_t bytes);
void takeFromFirstRank(const char* what, std::string& text);
double largestOnAnyRank(const char* what, double value);

void adoptCommunicator(const void* handle, std::size_t bytes);

}  // namespace detail

namespace cluster {

// The first of these calls, or the first skeleton call, starts MPI unless the program has.

std::size_t mpi_rank();
std::size_t mpi_size();
/// Waits for all ranks. Throws ClusterError if one of them does something else.
void barrier();

/// Has the library work among the ranks of this `MPI_Comm`, of which it takes a duplicate. They all
/// call this after `MPI_Init` and before any other use of the library; otherwise it throws Error.
template <class Communicator>
void useCommunicator(Communicator communicator) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle may be a pointer.
  detail::adoptCommunicator(&communicator, sizeof(Communicator));
}

/// What this rank has sent since the program began.
struct Traffic {
  std::uint64_t messages = 0;          ///< Those that carry the elements of containers.
  std::uint64_t bytes = 0;             ///< In those messages.
  std::uint64_t bytesFromDevices = 0;  ///< Those of them that MPI read from a device's memory.
  std::uint64_t rollCalls = 0;         ///< Status exchanges: small, and among all ranks.
};

Traffic traffic();

}  // namespace cluster
}  // namespace skepu
