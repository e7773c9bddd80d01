// The program's own ranges and marks, in the file of SKEPU_TRACE and in NVIDIA's profilers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// Shows the time from here to the end of the enclosing block as a range with this name.
#define SKEPU_TRACE_SCOPE(name) \
  const ::skepu::detail::TraceScope SKEPU_DETAIL_PASTE(skepuTraceScope, __LINE__)(name)

/// Puts a mark at this moment, with the container's label, or else its name, and its bytes. It
/// reads no element.
#define SKEPU_TRACE_SNAPSHOT(container) ::skepu::detail::traceSnapshot(container, #container)

#define SKEPU_DETAIL_PASTE(a, b) SKEPU_DETAIL_PASTE_EXPANDED(a, b)
#define SKEPU_DETAIL_PASTE_EXPANDED(a, b) a##b

namespace skepu::detail {

/// A range on the calling thread's track. While nothing records, it only tests a flag.
class TraceScope {
 public:
  explicit TraceScope(std::string_view name);
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope();

 private:
  std::string name_;
  std::int64_t began_ = 0;
  bool isRecorded_ = false;
};

void traceMark(std::string_view name, std::size_t bytes);

template <class Container>
void traceSnapshot(const Container& container, std::string_view name) {
  const std::string_view label = container.getLabel();
  traceMark(label.empty() ? name : label,
            container.size() * sizeof(typename Container::value_type));
}

}  // namespace skepu::detail
