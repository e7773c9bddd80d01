#include "cluster/failure.hpp"

#include <array>
#include <cstring>
#include <exception>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

/// The fixed-size head of a serialised exception. The message follows it.
struct Described {
  std::size_t kind = 0;  ///< In kExceptionKinds.
  std::size_t type = 0;  ///< A hash of its name, if it is only derived from that kind.
  int code = 0, device = -1;
};

/// An exception type that can be recreated on another rank.
struct ExceptionKind {
  const std::type_info* type;
  bool (*covers)(const std::exception*);
  void (*raise)(const std::string& message, const Described&);
};

template <class Caught, class Thrown = Caught>
constexpr ExceptionKind kindFor() {
  return {&typeid(Caught),
          [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
          [](const std::string& message, const Described& what) {
            if constexpr (std::is_same_v<Thrown, std::bad_alloc>) {
              throw Thrown();
            } else if constexpr (std::is_same_v<Thrown, OutOfDeviceMemory>) {
              throw Thrown(message, what.device);
            } else if constexpr (std::is_same_v<Thrown, DeviceError>) {
              throw Thrown(message, what.code, what.device);
            } else {
              throw Thrown(message);
            }
          }};
}

/// Each comes after its bases.
constexpr std::array kExceptionKinds = {kindFor<std::exception, Error>(),
                                        kindFor<std::bad_alloc>(),
                                        kindFor<std::logic_error>(),
                                        kindFor<std::domain_error>(),
                                        kindFor<std::invalid_argument>(),
                                        kindFor<std::length_error>(),
                                        kindFor<std::out_of_range>(),
                                        kindFor<std::runtime_error>(),
                                        kindFor<std::overflow_error>(),
                                        kindFor<std::range_error>(),
                                        kindFor<std::underflow_error>(),
                                        kindFor<Error>(),
                                        kindFor<BackendError>(),
                                        kindFor<IoError>(),
                                        kindFor<ShapeError>(),
                                        kindFor<DeviceError>(),
                                        kindFor<OutOfDeviceMemory>()};

/// The exception that this rank has caught, kept so that it can be rethrown as it is.
struct OwnFailure {
  std::exception_ptr exception;
  Described what;
  std::string message;
};

OwnFailure& ownFailure() {
  static const Immortal<OwnFailure> kept;
  return *kept;
}

OwnFailure currentFailure() {
  OwnFailure own{std::current_exception(), {}, {}};
  try {
    throw;
  } catch (const std::exception& error) {
    own.message = error.what();
    own.what.kind = kExceptionKinds.size() - 1;
    while (!kExceptionKinds.at(own.what.kind).covers(&error)) --own.what.kind;
    if (typeid(error) != *kExceptionKinds.at(own.what.kind).type) {
      own.what.type = std::hash<std::string_view>()(typeid(error).name());
    }
    if (const auto* fault = dynamic_cast<const DeviceError*>(&error)) {
      own.what.code = fault->code();
      own.what.device = fault->device();
    }
  } catch (...) {
    own.message = "skepu: the program threw " + describeCurrentException() + '.';
    own.what.type = 1;
  }
  return own;
}

}  // namespace

void keepFailure(Bytes& bytes) noexcept {
  const OwnFailure& own = ownFailure() = currentFailure();
  bytes.clear();
  kConcatenate(bytes, std::as_bytes(std::span(&own.what, 1)));
  kConcatenate(bytes, std::as_bytes(std::span(own.message)));
}

void throwFailureOf(std::size_t rank, std::span<const std::byte> bytes) {
  Described what;
  std::memcpy(&what, bytes.data(), sizeof(what));
  const std::string_view message(reinterpret_cast<const char*>(bytes.data()) + sizeof(what),
                                 bytes.size() - sizeof(what));
  const OwnFailure own = std::exchange(ownFailure(), {});
  // A program's own type cannot be made here, and catching it matters more than its message.
  if (own.exception && own.what.kind == what.kind && own.what.type == what.type &&
      (what.type != 0 || own.message == message)) {
    std::rethrow_exception(own.exception);
  }
  kExceptionKinds.at(what.kind).raise(concat(message, " (on rank ", rank, ')'), what);
  __builtin_unreachable();
}

}  // namespace skepu::detail
