#include "support/stencil_calls.hpp"

#include <utility>

#include "skepu/skepu.hpp"
#include "support/run.hpp"

namespace support {

using skepu::Index1D, skepu::Index2D, skepu::Index3D, skepu::Index4D;

namespace hashes {

SKEPU_FUNCTION bool isRead(bool skipsOwnColour, int i, int j = 0, int k = 0, int l = 0) {
  return !skipsOwnColour || (i + j + k + l) % 2 != 0 || (i == 0 && j == 0 && k == 0 && l == 0);
}

SKEPU_FUNCTION Cell region1(Index1D at, skepu::Region1D<Cell> r, bool skips) {
  Cell hash = hashed(0, at.i);
  for (int i = -r.oi; i <= r.oi; ++i) {
    if (isRead(skips, i)) hash = hashed(hash, r(i));
  }
  return hash;
}

SKEPU_FUNCTION Cell region2(Index2D at, const skepu::Region2D<Cell>& r, bool skips) {
  Cell hash = hashed(hashed(0, at.row), at.col);
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) {
      if (isRead(skips, i, j)) hash = hashed(hash, r(i, j));
    }
  }
  return hash;
}

SKEPU_FUNCTION Cell region3(Index3D at, skepu::Region3D<const Cell> r, bool skips) {
  Cell hash = hashed(hashed(hashed(0, at.i), at.j), at.k);
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) {
      for (int k = -r.ok; k <= r.ok; ++k) {
        if (isRead(skips, i, j, k)) hash = hashed(hash, r(i, j, k));
      }
    }
  }
  return hash;
}

SKEPU_FUNCTION Cell region4(Index4D at, skepu::Region4D<Cell> r, bool skips) {
  Cell hash = hashed(hashed(hashed(hashed(0, at.i), at.j), at.k), at.l);
  const int across = 2 * r.ol + 1;
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) {
      for (int n = 0; n < (2 * r.ok + 1) * across; ++n) {
        const int k = n / across - r.ok, l = n % across - r.ol;
        if (isRead(skips, i, j, k, l)) hash = hashed(hash, r(i, j, k, l));
      }
    }
  }
  return hash;
}

SKEPU_FUNCTION Cell pool1(Index1D at, skepu::Pool1D<Cell> p) {
  Cell hash = hashed(0, at.i);
  for (std::size_t i = 0; i < p.si; ++i) hash = hashed(hash, p(i));
  return hash;
}

SKEPU_FUNCTION Cell pool2(Index2D at, skepu::Pool2D<Cell> p) {
  Cell hash = hashed(hashed(0, at.row), at.col);
  for (std::size_t i = 0; i < p.si; ++i) {
    for (std::size_t j = 0; j < p.sj; ++j) hash = hashed(hash, p(i, j));
  }
  return hash;
}

SKEPU_FUNCTION Cell pool3(Index3D at, skepu::Pool3D<Cell> p) {
  Cell hash = hashed(hashed(hashed(0, at.i), at.j), at.k);
  for (std::size_t n = 0; n < p.si * p.sj * p.sk; ++n) {
    hash = hashed(hash, p(n / p.sk / p.sj, n / p.sk % p.sj, n % p.sk));
  }
  return hash;
}

SKEPU_FUNCTION Cell pool4(Index4D at, skepu::Pool4D<Cell> p) {
  Cell hash = hashed(hashed(hashed(hashed(0, at.i), at.j), at.k), at.l);
  for (std::size_t n = 0; n < p.si * p.sj * p.sk * p.sl; ++n) {
    const std::size_t row = n / p.sl;
    hash = hashed(hash, p(row / p.sk / p.sj, row / p.sk % p.sj, row % p.sk, n % p.sl));
  }
  return hash;
}

}  // namespace hashes

namespace {

template <auto Function, class Container, std::size_t... D>
void overlap(const skepu::BackendSpec& spec, const StencilCase& c, Container& out,
             const Container& in, std::index_sequence<D...>) {
  auto stencil = skepu::MapOverlap(skepu::fn<Function>);
  stencil.setOverlap(c.reach[D]...).setStride(c.stride[D]...).setRefinement(c.refinement[D]...);
  stencil.setEdgeMode(c.edgeOf(D)...).setPad(kPadCell);
  stencil.setOverlapMode(c.overlap).setUpdateMode(c.update);
  runOn(spec, stencil, out, in, c.skipsOwnColour());
}

template <class Container, auto Region, auto Pool, std::size_t... D>
std::vector<Cell> call(const skepu::BackendSpec& spec, const StencilCase& c,
                       const std::vector<Cell>& before, const std::vector<Cell>& values,
                       std::index_sequence<D...> dimensions) {
  const auto make = [](const std::vector<int>& extents, const std::vector<Cell>& cells) {
    if constexpr (sizeof...(D) == 1) {
      return Container(cells);
    } else {
      return Container(extents[D]..., cells);
    }
  };
  Container out = make(c.out, before);
  const Container apart = make(c.in, values);
  const Container& in = c.isInPlace ? out : apart;
  if (c.isPool) {
    runOn(spec,
          skepu::MapPool(skepu::fn<Pool>).setPoolSize(c.reach[D]...).setStride(c.stride[D]...), out,
          in);
  } else if (c.reach.size() == c.in.size()) {
    overlap<Region>(spec, c, out, in, dimensions);
  } else if constexpr (sizeof...(D) == 2) {
    overlap<hashes::region1>(spec, c, out, in, std::index_sequence<0>{});
  }
  return {out.read().begin(), out.read().end()};
}

}  // namespace

std::vector<Cell> callStencil(const skepu::BackendSpec& spec, const StencilCase& c,
                              const std::vector<Cell>& out, const std::vector<Cell>& in) {
  using namespace hashes;
  using std::make_index_sequence;
  switch (c.in.size()) {
    case 1:
      return call<skepu::Vector<Cell>, region1, pool1>(spec, c, out, in, make_index_sequence<1>{});
    case 2:
      return call<skepu::Matrix<Cell>, region2, pool2>(spec, c, out, in, make_index_sequence<2>{});
    case 3:
      return call<skepu::Tensor3<Cell>, region3, pool3>(spec, c, out, in, make_index_sequence<3>{});
    default:
      return call<skepu::Tensor4<Cell>, region4, pool4>(spec, c, out, in, make_index_sequence<4>{});
  }
}

void callStencil(const skepu::BackendSpec& spec, const StencilCase& c, skepu::Matrix<Cell>& out,
                 const skepu::Matrix<Cell>& in) {
  overlap<hashes::region2>(spec, c, out, in, std::make_index_sequence<2>{});
}

}  // namespace support
