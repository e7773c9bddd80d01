#include "runtime/printf.hpp"

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/printf.hpp"

#ifdef SKEPU_CUDA
#include "device/cuda/printf_buffer.hpp"
#endif

namespace skepu {
namespace detail {

constinit std::atomic<bool> printfIsInUse = false;

bool notePrintfUse() noexcept {
  printfIsInUse.store(true, std::memory_order_relaxed);
  return true;
}

}  // namespace detail

void setPrintfBufferSize(std::size_t bytes) {
  if (bytes == 0 || bytes > detail::kLargestPrintfBuffer) {
    throw ShapeError(detail::concat(
        "skepu::setPrintfBufferSize: the size is ", bytes, " bytes. It accepts from 1 byte to ",
        detail::byteSize(detail::kLargestPrintfBuffer), ", as in 64 << 20 for 64 MiB."));
  }
  detail::notePrintfUse();
#ifdef SKEPU_CUDA
  detail::resizePrintfBuffers(bytes);
#endif
}

}  // namespace skepu
