#include "device/observe/trace.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "runtime/descriptors.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kMostUnwritten = 64 << 10;
// The format knows only threads, so a device's tracks are threads with numbers that Linux never
// gives out.
constexpr std::size_t kFirstDeviceThread = 10'000'000;
// Viewers read microseconds as doubles, which hold an eighth exactly. With finer times, slices that
// touch could be rounded into overlapping.
constexpr Nanoseconds kTick = 125;

std::string jsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(Nanoseconds time) {
  return std::to_string(time / 1000) + '.' + std::to_string(1000 + time % 1000).substr(1);
}

int openToWrite(const std::string& path) {
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

/// Locks the file for as long as it is open, unless another process has done so.
bool isTaken(int descriptor) {
  return flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// Whether the program's own output goes to the file that it has just opened as `descriptor`.
bool holdsOutput(int descriptor, const std::string& path) {
  return descriptor > STDERR_FILENO &&
         (isOpenOn(STDOUT_FILENO, path) || isOpenOn(STDERR_FILENO, path));
}

}  // namespace

Trace& trace() {
  static const Immortal<Trace> instance;
  return *instance;
}

void Trace::open(const std::string& path) {
  const std::lock_guard lock(mutex_);
  path_ = path;
  process_ = std::to_string(getpid());
  origin_ = hostTime();
  unwritten_ = "[\n" + nameEvent("process_name", 0, program_invocation_short_name);
  isInPlace_ = isWrittenInPlace(path);
  if (isInPlace_) {
    descriptor_ = openInPlace(path);
  } else {
    descriptor_ = openToWrite(path_);
    // The programs that this one starts inherit the variable. In another container one may even
    // have the same process id.
    while (descriptor_ >= 0 && (isTaken(descriptor_) || holdsOutput(descriptor_, path_))) {
      disown();
      path_ += '.' + process_;
      descriptor_ = openToWrite(path_);
    }
    if (descriptor_ >= 0 && ftruncate(descriptor_, 0) != 0) disown();
  }
  if (descriptor_ >= 0 && flush()) return;
  const std::string cause = std::generic_category().message(errno);
  disown();
  throw IoError(concat("skepu: cannot write ", quote(path_), ", which SKEPU_TRACE names: ", cause,
                       ". Name a file in a folder that you may write to, or unset it."));
}

void Trace::close() {
  const std::lock_guard lock(mutex_);
  if (descriptor_ < 0) return;
  if (isInPlace_) flushStandardStreams();
  unwritten_ += "\n]\n";
  if (!flush() || ::close(descriptor_.exchange(-1)) != 0) giveUp();
}

void Trace::disown() noexcept {
  if (const int descriptor = descriptor_.exchange(-1); descriptor >= 0) ::close(descriptor);
}

void Trace::addOnThread(const Slice& slice) {
  static constinit thread_local std::size_t thread = 0;
  if (thread == 0) thread = static_cast<std::size_t>(syscall(SYS_gettid));
  const std::string event = eventFor(slice, thread);
  const std::lock_guard lock(mutex_);
  append(event);
}

void Trace::addOnDevice(const Device& device, Track track, const Slice& slice) {
  constexpr std::array<const char*, kTracks> kNames = {": kernels", ": transfers", ": streamed up",
                                                       ": streamed down"};
  const std::size_t number = device.index() * kTracks + static_cast<std::size_t>(track);
  const std::size_t thread = kFirstDeviceThread + number;
  const std::string event = eventFor(slice, thread);
  const std::lock_guard lock(mutex_);
  if (!named_[number]) {
    append(nameEvent("thread_name", thread, device.name() + kNames.at(number % kTracks)));
    named_[number] = true;
  }
  append(event);
}

std::string Trace::eventFor(const Slice& slice, std::size_t thread) const {
  const Nanoseconds begin = (slice.begin - origin_) / kTick * kTick;
  const Nanoseconds end = (slice.end - origin_) / kTick * kTick;
  std::string event = R"({"ph":"X","name":)" + jsonString(slice.name) + R"(,"cat":")" +
                      slice.category + R"(","pid":)" + process_ + R"(,"tid":)" +
                      std::to_string(thread) + R"(,"ts":)" + microseconds(begin) + R"(,"dur":)" +
                      microseconds(end - begin);
  if (slice.key != nullptr) {
    event += R"(,"args":{)" + jsonString(slice.key) + ':' + jsonString(slice.value) +
             R"(,"bytes":)" + std::to_string(slice.bytes) + '}';
  }
  return event + '}';
}

std::string Trace::nameEvent(const char* kind, std::size_t thread, std::string_view name) const {
  return concat(R"({"ph":"M","name":")", kind, R"(","pid":)", process_, R"(,"tid":)", thread,
                R"(,"args":{"name":)", jsonString(name), "}}");
}

void Trace::append(const std::string& event) {
  if (descriptor_ < 0) return;
  unwritten_.append(",\n").append(event);
  if (unwritten_.size() >= kMostUnwritten && !flush()) giveUp();
}

bool Trace::flush() {
  if (!writeAll(descriptor_, unwritten_)) return false;
  unwritten_.clear();
  return true;
}

/// A full disk should not end the run. The log is no use here: its sink may be gone after `main`.
void Trace::giveUp() {
  const std::string cause = std::generic_category().message(errno);
  std::fputs(concat("skepu: the trace ends early, since ", quote(path_),
                    ", which SKEPU_TRACE names, can take no more: ", cause, ".\n")
                 .c_str(),
             stderr);
  disown();
}

}  // namespace skepu::detail
