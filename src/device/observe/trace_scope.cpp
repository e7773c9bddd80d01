#include "skepu/device/trace_scope.hpp"

#include <exception>

#include "device/observe/nvtx.hpp"
#include "device/observe/observer.hpp"
#include "device/observe/trace.hpp"

namespace skepu::detail {

TraceScope::TraceScope(std::string_view name) : isRecorded_(mayBeObserved() && startObserving()) {
  if (!isRecorded_) return;
  name_ = name;
  if (Observers::any(Observers::kNvtx)) pushNvtxRange(name_);
  began_ = hostTime();
}

TraceScope::~TraceScope() {
  if (!isRecorded_) return;
  if (Observers::any(Observers::kNvtx)) popNvtxRange();
  try {
    if (Observers::any(Observers::kTrace))
      trace().addOnThread({name_, "scope", began_, hostTime()});
  } catch (const std::exception&) {
    // With no memory for its slice, the program still has its results.
  }
}

void traceMark(std::string_view name, std::size_t bytes) {
  if (!mayBeObserved() || !startObserving()) return;
  const std::string title = "snapshot of " + std::string(name);
  if (Observers::any(Observers::kNvtx)) markNvtx(title);
  const Nanoseconds now = hostTime();
  if (Observers::any(Observers::kTrace))
    trace().addOnThread({title, "snapshot", now, now, "container", name, bytes});
}

}  // namespace skepu::detail
