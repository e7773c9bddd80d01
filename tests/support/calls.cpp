#include "support/calls.hpp"

#include <atomic>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/run.hpp"

namespace support {
namespace {

std::atomic<std::size_t> invalidOnHost;
#ifdef __CUDACC__
__device__ unsigned invalidOnGpu;
#endif

struct Compose {
  SKEPU_FUNCTION Affine operator()(Affine f, Affine g) const {
    return {f.a * g.a, g.a * f.b + g.b};
  }
};

struct SubtractEnds {
  SKEPU_FUNCTION int operator()(skepu::Region1D<int> r) const { return r(-r.oi) - r(r.oi); }
};

struct Join {
  SKEPU_FUNCTION static bool isWhole(Span s) {
    return s.begin < s.end && s.end - s.begin == s.joins + 1;
  }

  SKEPU_FUNCTION Span operator()(Span left, Span right) const {
    if (!isWhole(left) || !isWhole(right) || left.end != right.begin) {
#ifdef __CUDA_ARCH__
      atomicAdd(&invalidOnGpu, 1);
#else
      ++invalidOnHost;
#endif
    }
    return {left.begin, right.end, left.joins + right.joins + 1};
  }
};

template <class E>
using OperatorFor =
    std::conditional_t<std::is_same_v<E, Affine>, Compose,
                       std::conditional_t<std::is_same_v<E, Span>, Join, std::plus<Folded<E>>>>;

template <class E>
auto makeReduce(const std::optional<Folded<E>>& start) {
  auto reduce = skepu::Reduce(OperatorFor<E>{});
  if (start) reduce.setStartValue(*start);
  return reduce;
}

template <class E>
struct Increase {
  SKEPU_FUNCTION E operator()(E value, int amount) const {
    if constexpr (std::is_arithmetic_v<E>) {
      return static_cast<E>(value + static_cast<E>(amount));
    } else {
      for (std::uint8_t& byte : value.byte) byte = static_cast<std::uint8_t>(byte + amount);
      return value;
    }
  }
};

struct LookUp {
  SKEPU_FUNCTION int operator()(skepu::Index1D index, const skepu::Vec<int>& table) const {
    return table(index.i % table.size);
  }
};

SKEPU_FUNCTION int storeFromTheEnd(skepu::Index1D index, int x, skepu::Vec<int> target) {
  return target(target.size - 1 - index.i) = x;
}

SKEPU_FUNCTION skepu::multiple<int, int> bothSigns(int x) { return skepu::ret(x, -x); }

SKEPU_FUNCTION float dot(const skepu::MatRow<float>& row, const skepu::Vec<float>& x) {
  float sum = 0;
  for (std::size_t j = 0; j < x.size; ++j) sum += row(j) * x(j);
  return sum;
}

SKEPU_FUNCTION int fromRow(skepu::Index2D index, const skepu::MatRow<int>& row) {
  return row(index.col % row.cols);
}

SKEPU_FUNCTION int addNumber(skepu::Index2D index, skepu::MatRow<int> row) {
  return row(index.col) += static_cast<int>(index.row * row.cols + index.col);
}

}  // namespace

template <class E>
Folded<E> Fold<E>::range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                         Start start) {
  return runOn(spec, makeReduce<E>(start), first, last);
}

template <class E>
void Fold<E>::lines(const skepu::BackendSpec& spec, Axis axis, skepu::Vector<Folded<E>>& out,
                    const skepu::Matrix<E>& matrix, Start start) {
  auto reduce = makeReduce<E>(start);
  if (axis == Axis::Columns) reduce.setReduceMode(skepu::ReduceMode::ColWise);
  runOn(spec, reduce, out, matrix);
}

template struct Fold<float>;
template struct Fold<double>;
template struct Fold<std::uint8_t>;
template struct Fold<Span>;
template std::int64_t Fold<std::uint16_t>::range(const skepu::BackendSpec&, Iterator, Iterator,
                                                 Start);
template std::int64_t Fold<int>::range(const skepu::BackendSpec&, Iterator, Iterator, Start);
template Affine Fold<Affine>::range(const skepu::BackendSpec&, Iterator, Iterator, Start);

template <class E>
void Scanned<E>::range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                       typename skepu::Vector<E>::const_iterator in, Mode mode,
                       typename Fold<E>::Start start) {
  auto scan = skepu::Scan(OperatorFor<E>{});
  if (mode == Mode::Exclusive) scan.setScanMode(skepu::ScanMode::Exclusive);
  if (start) scan.setStartValue(*start);
  runOn(spec, scan, first, last, in);
}

template struct Scanned<float>;
template struct Scanned<std::uint8_t>;
template struct Scanned<Span>;

std::size_t takeInvalidJoins() {
  unsigned onGpu = 0;
#ifdef __CUDACC__
  if (const auto devices = skepu::devices(); !devices.empty() && !devices.front().emulated) {
    const unsigned zero = 0;
    skepu::wait();
    CudaSafeCall(cudaMemcpyFromSymbol(&onGpu, invalidOnGpu, sizeof onGpu));
    CudaSafeCall(cudaMemcpyToSymbol(invalidOnGpu, &zero, sizeof zero));
    CudaSafeCall(cudaDeviceSynchronize());
  }
#endif
  return invalidOnHost.exchange(0) + onGpu;
}

template <class E>
void Add<E>::range(const skepu::BackendSpec& spec, Iterator first, Iterator last,
                   typename skepu::Vector<E>::const_iterator in, int amount, int outStride,
                   int inStride) {
  runOn(spec, skepu::Map<1>(Increase<E>{}).setStride(outStride, inStride), first, last, in, amount);
}

template struct Add<std::uint8_t>;
template struct Add<std::uint16_t>;
template struct Add<Bytes<3>>;
template struct Add<int>;
template struct Add<double>;
template struct Add<Bytes<12>>;

void repeatTable(const skepu::BackendSpec& spec, skepu::Vector<int>& out,
                 skepu::Vector<int>& table) {
  runOn(spec, skepu::Map(LookUp{}), out, table);
}

void storeReversed(const skepu::BackendSpec& spec, const skepu::Vector<int>& in,
                   skepu::Vector<int>& target) {
  skepu::Vector<int> unused(in.size());
  runOn(spec, skepu::Map(skepu::fn<storeFromTheEnd>), unused, in, target);
}

void storeBothSigns(const skepu::BackendSpec& spec, skepu::Vector<int>::iterator same,
                    skepu::Vector<int>::iterator negated, const skepu::Vector<int>& in,
                    int stride) {
  runOn(spec, skepu::Map(skepu::fn<bothSigns>).setStride(stride, stride, 1), same, negated, in);
}

void subtractEnds(const skepu::BackendSpec& spec, skepu::Vector<int>& out,
                  const skepu::Vector<int>& in, int radius, bool isCyclic) {
  const skepu::Edge edge = isCyclic ? skepu::Edge::Cyclic : skepu::Edge::Duplicate;
  runOn(spec, skepu::MapOverlap(SubtractEnds{}).setOverlap(radius).setEdgeMode(edge), out, in);
}

void increase(const skepu::BackendSpec& spec, skepu::Matrix<float>& matrix, int amount) {
  runOn(spec, skepu::Map<1>(Increase<float>{}), matrix, matrix, amount);
}

void increaseBlock(const skepu::BackendSpec& spec, skepu::Tensor3<int>& tensor, skepu::Range last) {
  const auto block = tensor.block({0, tensor.size_i()}, {0, tensor.size_j()}, last);
  runOn(spec, skepu::Map<1>(Increase<int>{}), block, block, 1);
}

void multiply(const skepu::BackendSpec& spec, skepu::Vector<float>& y,
              const skepu::Matrix<float>& a, const skepu::Vector<float>& x) {
  runOn(spec, skepu::Map(skepu::fn<dot>), y, a, x);
}

void repeatRows(const skepu::BackendSpec& spec, skepu::Matrix<int>& out,
                const skepu::Matrix<int>& in) {
  runOn(spec, skepu::Map(skepu::fn<fromRow>), out, in);
}

void numberRows(const skepu::BackendSpec& spec, skepu::Matrix<int>& out,
                skepu::Matrix<int>& written) {
  runOn(spec, skepu::Map(skepu::fn<addNumber>), out, written);
}

skepu::Future<int> sumAsync(const skepu::BackendSpec& spec, const skepu::Vector<int>& in) {
  const auto sum = skepu::MapReduce<1>(std::plus<int>(), std::plus<int>()).setBackend(spec);
  return sum.async(in, skepu::Future<int>(0));
}

int foldTwiceAsync(const skepu::BackendSpec& spec, const skepu::Vector<int>& in) {
  const auto sum = skepu::MapReduce<1>(std::plus<int>(), std::plus<int>()).setBackend(spec);
  return sum.async(in, sum.async(in, skepu::Future<int>(0))).get();
}

}  // namespace support
