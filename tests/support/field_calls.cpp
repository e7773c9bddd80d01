#include "support/field_calls.hpp"

#include <tuple>
#include <utility>

#include "skepu/skepu.hpp"
#include "support/run.hpp"

namespace support {

using skepu::Region1D, skepu::Region2D, skepu::Region3D;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

namespace fields {

template <class T>
SKEPU_FUNCTION uint64_t with(uint64_t hash, const Region1D<T>& r) {
  for (int i = -r.oi; i <= r.oi; ++i) hash = folded(hash, r(i));
  return hash;
}

template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE uint64_t with(uint64_t hash, const Region2D<T>& r) {
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) hash = folded(hash, r(i, j));
  }
  return hash;
}

template <class T>
SKEPU_FUNCTION uint64_t with(uint64_t hash, const Region3D<T>& r) {
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) {
      for (int k = -r.ok; k <= r.ok; ++k) hash = folded(hash, r(i, j, k));
    }
  }
  return hash;
}

using Pair = skepu::multiple<uint32_t, uint16_t>;

SKEPU_FUNCTION Pair pairOf(uint64_t hash) { return skepu::ret(folded(hash, 0), folded(hash, 1)); }

SKEPU_FUNCTION Pair line(skepu::Index1D at, Region1D<uint32_t> a, Region1D<uint16_t> b,
                         uint8_t other, uint64_t salt) {
  return pairOf(folded(with(with(folded(salt, at.i), a), b), other));
}

/// It takes the centre's position from its region.
SKEPU_FUNCTION uint64_t oneWord(Region2D<uint32_t> a, uint64_t salt) {
  return folded(with(folded(folded(salt, a.idx.row), a.idx.col), a), 0);
}

SKEPU_FUNCTION Pair twoWords(skepu::Index2D at, Region2D<uint32_t> a, const Region2D<uint16_t>& b,
                             int other, uint64_t salt) {
  return pairOf(folded(with(with(folded(folded(salt, at.row), at.col), a), b), other));
}

SKEPU_FUNCTION skepu::multiple<uint64_t, uint64_t, uint32_t> fiveWords(skepu::Index2D at,
                                                                       Region2D<uint64_t> a,
                                                                       Region2D<uint64_t> b,
                                                                       Region2D<uint32_t> c,
                                                                       uint64_t salt) {
  const uint64_t hash = with(with(with(folded(folded(salt, at.row), at.col), a), b), c);
  return skepu::ret(folded(hash, 0), folded(hash, 1), folded(hash, 2));
}

SKEPU_FUNCTION uint64_t withTable(skepu::Index2D at, Region2D<uint8_t> a,
                                  const skepu::Vec<uint8_t>& table, uint64_t salt) {
  return folded(folded(with(folded(folded(salt, at.row), at.col), a), table(a(0, 0))), 0);
}

SKEPU_FUNCTION Pair volume(skepu::Index3D at, Region3D<uint32_t> a, Region3D<uint16_t> b,
                           uint8_t other, uint64_t salt) {
  return pairOf(folded(with(with(folded(folded(folded(salt, at.i), at.j), at.k), a), b), other));
}

SKEPU_FUNCTION uint64_t oneWordVolume(skepu::Index3D at, Region3D<uint32_t> a, uint64_t salt) {
  return folded(with(folded(folded(folded(salt, at.i), at.j), at.k), a), 0);
}

}  // namespace fields

namespace {

/// The call of one case, with fields of the types Ts in containers of the kind `Grid`.
template <template <class> class Grid, class... Ts>
struct Caller {
  const skepu::BackendSpec& spec;
  const FieldCase& c;
  void (*between)();

  static constexpr int kRank = skepu::detail::kRank<Grid<int>>;

  template <class T, class Value>
  Grid<T> gridOf(const std::vector<Value>& values) const {
    const std::vector<T> elements(values.begin(), values.end());
    if constexpr (kRank == 1) {
      return Grid<T>(elements);
    } else if constexpr (kRank == 2) {
      return Grid<T>(c.extents[0], c.extents[1], elements);
    } else {
      return Grid<T>(c.extents[0], c.extents[1], c.extents[2], elements);
    }
  }

  static std::vector<uint8_t> otherInputs(std::size_t count) {
    std::vector<uint8_t> values(count);
    for (std::size_t e = 0; e < count; ++e) values[e] = otherInputAt(e);
    return values;
  }

  Grid<uint8_t> otherGrid() const {
    return gridOf<uint8_t>(otherInputs(startingFields(c)[0].size()));
  }

  template <std::size_t F, class Stencil, std::size_t... D>
  void configure(Stencil& stencil, std::index_sequence<D...>) const {
    stencil.template setOverlapOf<F>(c.fields[F].reach[D]...);
    stencil.template setEdgeModeOf<F>(c.fields[F].edges[D]...).template setPadOf<F>(padOfField(F));
  }

  template <class Stencil, std::size_t... F, class... Rest>
  FieldResults call(Stencil stencil, std::index_sequence<F...>, const Rest&... rest) const {
    (configure<F>(stencil, std::make_index_sequence<kRank>{}), ...);
    stencil.setBackend(spec);
    const FieldValues start = startingFields(c);
    std::tuple now{gridOf<Ts>(start[F])...};
    auto next = now;
    for (const int steps :
         {between != nullptr ? c.steps / 2 : 0, between != nullptr ? (c.steps + 1) / 2 : c.steps}) {
      if (c.iterates) stencil.iterate(steps, std::get<F>(now)..., rest..., kFieldSalt);
      for (int step = 0; step < steps && !c.iterates; ++step) {
        stencil(std::get<F>(next)..., std::get<F>(now)..., rest..., kFieldSalt);
        std::swap(now, next);
      }
      if (between != nullptr) between();
    }
    if (c.steps != 0) noteRun(spec, stencil.lastBackend());
    return {{{std::get<F>(now).read().begin(), std::get<F>(now).read().end()}...},
            stencil.explain()};
  }

  template <auto Function, int Arity = 0, class... Rest>
  FieldResults of(const Rest&... rest) const {
    return call(skepu::MapOverlap<Arity>(skepu::fn<Function>), std::index_sequence_for<Ts...>{},
                rest...);
  }
};

template <template <class> class Grid, auto Function>
FieldResults callOnPair(const skepu::BackendSpec& spec, const FieldCase& c, void (*between)()) {
  const Caller<Grid, uint32_t, uint16_t> caller{spec, c, between};
  return caller.template of<Function, 1>(caller.otherGrid());
}

}  // namespace

FieldResults callFields(const skepu::BackendSpec& spec, const FieldCase& c, void (*between)()) {
  using skepu::Matrix;
  switch (c.function) {
    case Fields::Line:
      return callOnPair<skepu::Vector, fields::line>(spec, c, between);
    case Fields::OneWord:
      return Caller<Matrix, uint32_t>{spec, c, between}.of<fields::oneWord>();
    case Fields::TwoWords:
      return callOnPair<Matrix, fields::twoWords>(spec, c, between);
    case Fields::FiveWords:
      return Caller<Matrix, uint64_t, uint64_t, uint32_t>{spec, c, between}.of<fields::fiveWords>();
    case Fields::WithTable: {
      const Caller<Matrix, uint8_t> caller{spec, c, between};
      return caller.of<fields::withTable>(skepu::Vector<uint8_t>(caller.otherInputs(kTableSize)));
    }
    case Fields::OneWordVolume:
      return Caller<skepu::Tensor3, uint32_t>{spec, c, between}.of<fields::oneWordVolume>();
    default:
      return callOnPair<skepu::Tensor3, fields::volume>(spec, c, between);
  }
}

}  // namespace support
