#include "ordinary_calls.hpp"

#ifndef SKEPU_BENCH_ROUTE
#define SKEPU_BENCH_ROUTE withMark
#endif

namespace {

using Floats = skepu::Vector<float>;

float triad(float a, float b) { return a + 3 * b; }
float add(float a, float b) { return a + b; }
float multiply(float a, float b) { return a * b; }
float fivePoint(skepu::Region2D<float> r) {
  return 0.2F * (r(0, 0) + r(0, -1) + r(0, 1) + r(-1, 0) + r(1, 0));
}

auto triadOf = skepu::Map(triad);
auto sumOf = skepu::Reduce(add);
auto dotOf = skepu::MapReduce(multiply, add);
auto scanOf = skepu::Scan(add);
auto stencilOf = skepu::MapOverlap(fivePoint);

void runTriad(Floats& out, const Floats& a, const Floats& b) { triadOf(out, a, b); }
float runSum(const Floats& in) { return sumOf(in); }
float runDot(const Floats& a, const Floats& b) { return dotOf(a, b); }
void runScan(Floats& out, const Floats& in) { scanOf(out, in); }
void runStencil(skepu::Matrix<float>& out, const skepu::Matrix<float>& in) { stencilOf(out, in); }

}  // namespace

bench::OrdinaryCalls bench::SKEPU_BENCH_ROUTE() {
  return {runTriad, runSum, runDot, runScan, runStencil};
}
