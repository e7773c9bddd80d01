// The MPI of the stand-in machine. It checks what it is handed, and passes that on to the real MPI
// in host memory. It accepts device memory only if STAND_IN_MPI_IS_CUDA_AWARE is set.
#include <mpi.h>

#include <cstddef>
#include <cstdlib>
#include <list>
#include <vector>

#include "stand_in/machine.hpp"

using namespace stand_in;

namespace {

/// A message in device memory that is under way.
struct DeviceMessage {
  int device;
  void* target;  ///< Null for one that is sent.
  std::vector<std::byte> bytes;
};

std::list<DeviceMessage> underWay;

void requireDevicesCurrent(const char* call) {
  for (const DeviceMessage& message : underWay) {
    require(message.device == current(), call, "the GPU of a pending message must be current");
  }
}

/// Null for host memory. The library sends only bytes.
DeviceMessage* admit(const char* call, const void* data, int bytes, void* target) {
  const std::optional<Allocation> allocation = allocationAt(data);
  if (allocation) {
    require(std::getenv("STAND_IN_MPI_IS_CUDA_AWARE") != nullptr, call,
            "this MPI takes no device memory");
    require(!allocation->isPooled, call, "a pool's memory has no IPC handle");
    underWay.push_back({allocation->device, target, std::vector<std::byte>(bytes)});
  }
  requireDevicesCurrent(call);
  return allocation ? &underWay.back() : nullptr;
}

}  // namespace

#ifdef OPEN_MPI
/// As Open MPI 4.1 does if it was built with CUDA support, even where that is switched off.
extern "C" int MPIX_Query_cuda_support() { return 1; }
#endif

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  DeviceMessage* message = admit(__func__, buf, count, nullptr);
  if (message != nullptr) copyUnchecked(message->bytes.data(), buf, message->bytes.size());
  return PMPI_Isend(message ? message->bytes.data() : buf, count, datatype, dest, tag, comm,
                    request);
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  DeviceMessage* message = admit(__func__, buf, count, buf);
  return PMPI_Irecv(message ? message->bytes.data() : buf, count, datatype, source, tag, comm,
                    request);
}

int MPI_Testall(int count, MPI_Request array_of_requests[], int* flag,
                MPI_Status array_of_statuses[]) {
  requireDevicesCurrent(__func__);
  return PMPI_Testall(count, array_of_requests, flag, array_of_statuses);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status* array_of_statuses) {
  requireDevicesCurrent(__func__);
  const int status = PMPI_Waitall(count, array_of_requests, array_of_statuses);
  for (const DeviceMessage& message : underWay) {
    if (message.target) copyUnchecked(message.target, message.bytes.data(), message.bytes.size());
  }
  underWay.clear();
  return status;
}

int MPI_Sendrecv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void* recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status* status) {
  require(!allocationAt(sendbuf) && !allocationAt(recvbuf), __func__, "it must get host memory");
  requireDevicesCurrent(__func__);
  return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                       source, recvtag, comm, status);
}
