// A call of every skeleton, which between them need every kernel. It is compiled, and never run.
#include <functional>
#include <skepu/algorithms.hpp>

namespace {

using skepu::Matrix;
using skepu::Vector;

SKEPU_FUNCTION float slope(skepu::Region2D<float> r) { return r(0, 1) - r(0, -1); }
SKEPU_FUNCTION float corner(skepu::Pool2D<float> pool) { return pool(0, 0); }
SKEPU_FUNCTION float first(const skepu::Vec<float>& values) { return values[0]; }
SKEPU_FUNCTION bool isPositive(float x) { return x > 0; }
SKEPU_FUNCTION int binOf(float x) { return static_cast<int>(x); }
SKEPU_FUNCTION void putInBin(skepu::Target<float> sums, float x) { sums.put(binOf(x), x); }
SKEPU_FUNCTION void addUp(float x, skepu::Vec<float> sum) { skepu::atomic::add(sum(0), x); }

}  // namespace

float callEverySkeleton(Vector<float>& out, Vector<float>& in, Vector<int>& keys,
                        Matrix<float>& image, const skepu::SparseMatrix<float>& sparse) {
  const std::plus<float> plus;
  skepu::Map<2>(plus)(out, in, in);
  skepu::Scan(plus)(out, in);
  skepu::Reduce(plus)(out, image);
  skepu::MapReduce(plus, plus)(out, sparse, in);
  skepu::MapOverlap(skepu::fn<slope>)(image, image);
  skepu::MapOverlap(skepu::fn<slope>).iterate(2, image);
  skepu::MapPool(skepu::fn<corner>)(image, image);
  skepu::MapPairs(plus)(image, in, in);
  skepu::MapPairsReduce(plus, plus)(out, in, in);
  skepu::Filter(skepu::fn<isPositive>)(out, in);
  skepu::Histogram(skepu::fn<binOf>)(keys, in);
  skepu::Sort(std::less<float>())(in);
  skepu::ReduceByKey(plus)(keys, out, keys, in);
  skepu::ScanByKey(plus)(out, keys, in);
  skepu::Unique()(out, in);
  skepu::TopK(std::less<float>())(out, in);
  skepu::Scatter(skepu::fn<putInBin>, plus)(out, in);
  skepu::ForEach(skepu::fn<addUp>)(in, out);
  if (skepu::Find(skepu::fn<isPositive>)(in)) return 0;
  return skepu::Reduce(plus)(in) + skepu::Call(skepu::fn<first>)(in);
}
