// Containers to and from files and streams.
#pragma once

#include <cstddef>
#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "skepu/io/array_files.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::io {
namespace internal {

[[noreturn]] void throwUnfilled(const std::istream& is, std::size_t read, std::size_t wanted);

/// `std::int8_t` and `std::uint8_t`, which a standard stream takes for characters.
template <class T>
concept Byte = std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>;

// These set `failbit` for a number outside the range. A stream would turn -1 into the largest
// unsigned number.
void readInRange(std::istream& is, long long& value, long long least, long long most);
void readInRange(std::istream& is, unsigned long long& value, unsigned long long least,
                 unsigned long long most);

/// Reads an integer of any size as a number, and any other type as the stream does.
template <class T>
void readChecked(std::istream& is, T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    std::conditional_t<std::is_signed_v<T>, long long, unsigned long long> wide = 0;
    if (!std::istream::sentry(is)) return;  // Skips white space, and fails at the end.
    readInRange(is, wide, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    value = static_cast<T>(wide);
  } else {
    is >> value;
  }
}

/// Sets `failbit` if the number that was just read is only the start of a word, as 3 is of "3.7".
void checkNumberEnds(std::istream& is);

/// `stream` on rank 0, and on the others one that takes anything and keeps nothing.
std::ostream& onFirstRank(std::ostream& stream);

/// Runs `read`. Only rank 0 has a standard input, so there it reads that for all ranks, which then
/// take its `bytes` at `value`, or its `text`, and the state of its stream.
void readForAll(std::istream& stream, const std::function<void()>& read, void* value,
                std::size_t bytes);
void readForAll(std::istream& stream, const std::function<void()>& read, std::string& text);
/// For a type that cannot be sent. Throws Error if it would have to be.
void checkNeedNotSend(const std::istream& stream);

}  // namespace internal

template <class C>
concept FileContainer = NpyContainer<C> || MtxContainer<C>;

/// Reads a .npy, .npz or .mtx file or a table, any of which may be compressed with gzip. If the
/// name does not tell the format, as with /dev/stdin, the contents do.
///
///     auto a = skepu::io::load<skepu::SparseMatrix<double>>("1138_bus.mtx.gz");
///     auto b = skepu::io::load<skepu::Vector<double>>("b.csv");
///     auto x = skepu::io::load<skepu::Vector<double>>("results.npz", "x");
///
/// `array` chooses among those of a .npz archive. Values are converted where none changes beyond
/// rounding. Throws IoError, which names the file, the line or byte, and the cause.
template <FileContainer C>
C load(const std::string& path, const std::string& array = {}) {
  const auto format = array.empty() ? detail::formatByName(path) : detail::FileFormat::Unknown;
  if constexpr (NpyContainer<C>) {
    if (format == detail::FileFormat::Npy) return loadNpy<C>(path);
  }
  if constexpr (MtxContainer<C>) {
    if (format == detail::FileFormat::Mtx) return loadMtx<C>(path);
  }
  return detail::loadAny<C>({path, array});
}

/// Throws the IoError that `save` would if the name gives no format for a C, or one that needs a
/// missing library. A program can call it before a long computation.
template <FileContainer C>
void checkSaveFormat(const std::string& path) {
  detail::formatToSave(path, detail::kRank<C>, detail::Sparse<C>);
}

/// Writes what `load` reads back exactly, in the format of the extension: .npy, .npz, .mtx, .csv,
/// .tsv or .txt, with .gz after it for compression. Throws IoError, and then leaves the old file
/// whole.
template <FileContainer C>
void save(const std::string& path, const C& container) {
  using Format = detail::FileFormat;
  const auto format = detail::formatToSave(path, detail::kRank<C>, detail::Sparse<C>);
  if (format == Format::Npz) saveNpz(path, container);
  if constexpr (NpyContainer<C>) {
    if (format == Format::Npy) saveNpy(path, container);
  }
  if constexpr (MtxContainer<C>) {
    if (format == Format::Mtx) saveMtx(path, container);
  }
  if constexpr (TableContainer<C>) {
    if (format == Format::Csv) saveTable(path, container, ',');
    if (format == Format::Tsv) saveTable(path, container, '\t');
    if (format == Format::Txt) saveTable(path, container, ' ');
  }
}

/// Passes values, containers and manipulators on to a standard stream. Under MPI only rank 0
/// writes, but all ranks take part, since a container must be gathered. A `std::int8_t` or
/// `std::uint8_t` is written as a number.
class ostream {
 public:
  constexpr ostream(std::ostream& stream) : stream_(&stream) {}

  template <class T>
  const ostream& operator<<(T&& value) const {
    if constexpr (internal::Byte<std::remove_cvref_t<T>>) {
      internal::onFirstRank(*stream_) << +value;
    } else {
      internal::onFirstRank(*stream_) << std::forward<T>(value);
    }
    return *this;
  }

  /// `std::endl` and its kind are templates, so their type cannot be deduced.
  const ostream& operator<<(std::ostream& (*manipulator)(std::ostream&)) const {
    internal::onFirstRank(*stream_) << manipulator;
    return *this;
  }

  explicit operator bool() const { return !stream_->fail(); }

 private:
  std::ostream* stream_;
};

/// Reads values and containers from a standard stream. Under MPI every rank reads its own, but
/// all get what rank 0 reads of `std::cin`.
class istream {
 public:
  constexpr istream(std::istream& stream) : stream_(&stream) {}

  /// A dense container gets a value for each element that it has, in storage order. If the stream
  /// lacks one, this throws IoError and leaves the container as it was. For any other value, test
  /// the result. An integer must be in its type's range, and only a single `char` is a character.
  template <class T>
  const istream& operator>>(T&& target) const {
    if constexpr (is_skepu_container<T>::value) {
      fill(target);
    } else if constexpr (std::is_lvalue_reference_v<T> &&
                         !std::is_const_v<std::remove_reference_t<T>> &&
                         !std::is_function_v<std::remove_reference_t<T>>) {
      readValue(target);
    } else {
      *stream_ >> std::forward<T>(target);  // A manipulator.
    }
    return *this;
  }

  const istream& operator>>(std::istream& (*manipulator)(std::istream&)) const {
    *stream_ >> manipulator;
    return *this;
  }

  explicit operator bool() const { return !stream_->fail(); }

 private:
  template <class Value>
  void readValue(Value& target) const {
    const auto read = [&] {
      if constexpr (std::is_same_v<Value, char>) {
        *stream_ >> target;
      } else {
        internal::readChecked(*stream_, target);
      }
    };
    if constexpr (std::is_same_v<Value, std::string>) {
      internal::readForAll(*stream_, read, target);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      internal::readForAll(*stream_, read, std::addressof(target), sizeof(Value));
    } else {
      internal::checkNeedNotSend(*stream_);
      read();
    }
  }

  template <class C>
  void fill(C& container) const {
    using Value = typename C::value_type;
    const std::size_t count = container.size();
    const auto values = std::make_unique<Value[]>(count);
    const auto read = [&] {
      for (std::size_t i = 0; i < count; ++i) {
        internal::readChecked(*stream_, values[i]);
        if constexpr (std::is_arithmetic_v<Value>) internal::checkNumberEnds(*stream_);
        if (stream_->fail()) internal::throwUnfilled(*stream_, i, count);
      }
    };
    internal::readForAll(*stream_, read, values.get(), count * sizeof(Value));
    container.invalidateDeviceData();  // Even elements that a failed call has lost are replaced.
    auto* out = container.data();
    for (std::size_t i = 0; i < count; ++i) out[i] = values[i];
  }

  std::istream* stream_;
};

inline constinit ostream cout{std::cout};
inline constinit istream cin{std::cin};

}  // namespace skepu::io
