#include "device/observe/nvtx.hpp"

#include <cstdlib>

// Some packagings of the toolkit leave these headers out.
#if defined(SKEPU_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace skepu::detail {

bool hasNvtxTool() {
  // NVTX is only headers, which load the library that the tool names here.
  const char* library = std::getenv("NVTX_INJECTION64_PATH");
  return library != nullptr && *library != '\0';
}

void pushNvtxRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
void popNvtxRange() { nvtxRangePop(); }
void markNvtx(const std::string& name) { nvtxMarkA(name.c_str()); }

}  // namespace skepu::detail

#else

namespace skepu::detail {

bool hasNvtxTool() { return false; }
void pushNvtxRange(const std::string&) {}
void popNvtxRange() {}
void markNvtx(const std::string&) {}

}  // namespace skepu::detail

#endif
