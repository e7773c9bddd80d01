// Containers to and from files and streams.
#pragma once

#include <cstddef>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "skepu/containers/array_files.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::io {
namespace internal {

enum class Format { Npy, Mtx };

/// By the extension, in any letter case. Throws IoError unless the container can take that format.
Format formatOf(const char* action, const std::string& path, bool takesNpy, bool takesMtx);

[[noreturn]] void throwUnfilled(const std::istream& is, std::size_t read, std::size_t wanted);

}  // namespace internal

template <class C>
concept FileContainer = NpyContainer<C> || MtxContainer<C>;

/// Reads a .npy file into a dense container, or a .mtx file into a SparseMatrix, Matrix or Vector.
///
///     auto a = skepu::io::load<skepu::SparseMatrix<double>>("1138_bus.mtx");
///     auto b = skepu::io::load<skepu::Vector<double>>("b.npy");
///
/// Values are converted where none changes beyond rounding. Throws IoError, which names the file,
/// the line or byte, and the cause.
template <FileContainer C>
C load(const std::string& path) {
  const auto format = internal::formatOf("load", path, NpyContainer<C>, MtxContainer<C>);
  if constexpr (!MtxContainer<C>) {
    return loadNpy<C>(path);
  } else if constexpr (!NpyContainer<C>) {
    return loadMtx<C>(path);
  } else {
    return format == internal::Format::Npy ? loadNpy<C>(path) : loadMtx<C>(path);
  }
}

/// Writes what `load` reads back exactly. Throws IoError, and then leaves the old file whole.
template <FileContainer C>
void save(const std::string& path, const C& container) {
  const auto format = internal::formatOf("save", path, NpyContainer<C>, MtxContainer<C>);
  if constexpr (NpyContainer<C>) {
    if (format == internal::Format::Npy) saveNpy(path, container);
  }
  if constexpr (MtxContainer<C>) {
    if (format == internal::Format::Mtx) saveMtx(path, container);
  }
}

/// Passes values, containers and manipulators on to a standard stream.
class ostream {
 public:
  constexpr ostream(std::ostream& stream) : stream_(&stream) {}

  template <class T>
  const ostream& operator<<(T&& value) const {
    *stream_ << std::forward<T>(value);
    return *this;
  }

  /// `std::endl` and its kind are templates, so their type cannot be deduced.
  const ostream& operator<<(std::ostream& (*manipulator)(std::ostream&)) const {
    *stream_ << manipulator;
    return *this;
  }

  explicit operator bool() const { return !stream_->fail(); }

 private:
  std::ostream* stream_;
};

/// Reads values and containers from a standard stream.
class istream {
 public:
  constexpr istream(std::istream& stream) : stream_(&stream) {}

  /// A dense container gets a value for each element that it has, in storage order. If the stream
  /// lacks one, this throws IoError and leaves the container as it was. Any other value is read as
  /// the stream reads it, so test the result.
  template <class T>
  const istream& operator>>(T&& target) const {
    if constexpr (is_skepu_container<T>::value) {
      fill(target);
    } else {
      *stream_ >> std::forward<T>(target);
    }
    return *this;
  }

  const istream& operator>>(std::istream& (*manipulator)(std::istream&)) const {
    *stream_ >> manipulator;
    return *this;
  }

  explicit operator bool() const { return !stream_->fail(); }

 private:
  template <class C>
  void fill(C& container) const {
    std::vector<typename C::value_type> values;
    values.reserve(container.size());
    while (values.size() < container.size()) {
      typename C::value_type value{};
      if (!(*stream_ >> value)) internal::throwUnfilled(*stream_, values.size(), container.size());
      values.push_back(value);
    }
    container.invalidateDeviceData();  // All is overwritten, so nothing need be fetched.
    auto* out = container.data();
    for (const auto& value : values) *out++ = value;
  }

  std::istream* stream_;
};

inline constinit ostream cout{std::cout};
inline constinit istream cin{std::cin};

}  // namespace skepu::io
