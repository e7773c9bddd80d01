// Skeleton calls behind ordinary functions. Their kernels are compiled once, and the many tests
// that only vary sizes and placement are plain C++. Each checks that the back end of `spec` really
// ran.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "skepu/containers/future.hpp"
#include "skepu/containers/matrix.hpp"
#include "skepu/containers/tensor.hpp"
#include "skepu/containers/vector.hpp"
#include "support/values.hpp"

namespace support {

/// Integers are summed in 64 bits.
template <class E>
using Folded = std::conditional_t<std::is_integral_v<E>, std::int64_t, E>;

enum class Axis { Rows, Columns };

/// Reduce for `float`, `double`, `uint8_t`, `uint16_t`, `int`, Affine and Span: numbers are added,
/// maps are composed and spans are joined.
template <class E>
struct Fold {
  using Iterator = typename skepu::Vector<E>::const_iterator;
  using Start = std::optional<Folded<E>>;

  static Folded<E> range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                         Start start = {});
  /// Not for `uint16_t`, `int` or Affine.
  static void lines(const skepu::BackendSpec& spec, Axis axis, skepu::Vector<Folded<E>>& out,
                    const skepu::Matrix<E>& matrix, Start start = {});
};

template <class E>
Folded<E> fold(const skepu::BackendSpec& spec, const skepu::Vector<E>& in) {
  return Fold<E>::range(spec, in.begin(), in.end());
}

skepu::Future<int> sumAsync(const skepu::BackendSpec& spec, const skepu::Vector<int>& in);

/// The sum of `in`, each with that of all added, through two futures.
int foldTwiceAsync(const skepu::BackendSpec& spec, const skepu::Vector<int>& in);

enum class Mode { Inclusive, Exclusive };

/// Scan for `float`, `uint8_t` and Span, with the operators of Fold.
template <class E>
struct Scanned {
  using Iterator = typename skepu::Vector<Folded<E>>::iterator;

  static void range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                    typename skepu::Vector<E>::const_iterator in, Mode mode = Mode::Inclusive,
                    typename Fold<E>::Start start = {});
};

template <class E>
void scan(const skepu::BackendSpec& spec, skepu::Vector<Folded<E>>& out, const skepu::Vector<E>& in,
          Mode mode = Mode::Inclusive, typename Fold<E>::Start start = {}) {
  Scanned<E>::range(spec, out.begin(), out.end(), in.begin(), mode, start);
}

/// How often, since the last call of this, spans were joined that are no neighbours, even if the
/// result was then dropped.
std::size_t takeInvalidJoins();

/// A Map that adds `amount` to a number, or to each of the Bytes.
template <class E>
struct Add {
  using Iterator = typename skepu::Vector<E>::iterator;

  static void range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                    typename skepu::Vector<E>::const_iterator in, int amount, int outStride = 1,
                    int inStride = 1);
};

template <class E>
void add(const skepu::BackendSpec& spec, skepu::Vector<E>& out, const skepu::Vector<E>& in,
         int amount) {
  Add<E>::range(spec, out.begin(), out.end(), in.begin(), amount);
}

/// `out[i] = table[i % table.size()]`, through a `Vec` that is only read.
void repeatTable(const skepu::BackendSpec& spec, skepu::Vector<int>& out,
                 skepu::Vector<int>& table);

/// `target[n - 1 - i] = in[i]`, through a `Vec` that is written.
void storeReversed(const skepu::BackendSpec& spec, const skepu::Vector<int>& in,
                   skepu::Vector<int>& target);

/// Stores each element and its negative, in two outputs with this stride.
void storeBothSigns(const skepu::BackendSpec& spec, skepu::Vector<int>::iterator same,
                    skepu::Vector<int>::iterator negated, const skepu::Vector<int>& in, int stride);

/// `out[i] = in[i - radius] - in[i + radius]`, where a cyclic input wraps round and another repeats
/// its ends.
void subtractEnds(const skepu::BackendSpec& spec, skepu::Vector<int>& out,
                  const skepu::Vector<int>& in, int radius, bool isCyclic);

/// Adds `amount` to each element.
void increase(const skepu::BackendSpec& spec, skepu::Matrix<float>& matrix, int amount);

/// Adds 1 to the elements whose last index is in the range, as a Map over a block.
void increaseBlock(const skepu::BackendSpec& spec, skepu::Tensor3<int>& tensor, skepu::Range last);

/// `y = a x`, through a `MatRow` and a `Vec`.
void multiply(const skepu::BackendSpec& spec, skepu::Vector<float>& y,
              const skepu::Matrix<float>& a, const skepu::Vector<float>& x);

/// `out(i, j) = in(i, j % in.cols)`, through a `MatRow` that is only read.
void repeatRows(const skepu::BackendSpec& spec, skepu::Matrix<int>& out,
                const skepu::Matrix<int>& in);

/// A call over `out` that adds each step's number to its element of `written`, through a `MatRow`.
void numberRows(const skepu::BackendSpec& spec, skepu::Matrix<int>& out,
                skepu::Matrix<int>& written);

}  // namespace support
