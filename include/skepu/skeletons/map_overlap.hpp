// The MapOverlap skeleton: stencils in one to four dimensions.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include "skepu/patterns/stencil_expression.hpp"
#include "skepu/skeletons/stencil_skeleton.hpp"

namespace skepu {
namespace detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapOverlap. A setter whose name ends in `Of` is for region K alone, counted from
/// 0. Its twin sets all regions, and that one's getter reads the first.
template <class F, int Arity>
class MapOverlapSkeleton : public StencilSkeleton<MapOverlapSkeleton<F, Arity>, F, Arity> {
  using Base = StencilSkeleton<MapOverlapSkeleton, F, Arity>;
  using Base::kRegions;
  using typename Base::Params;

  template <std::size_t K>
  using Element = typename ViewOf<F, K>::value_type;

 public:
  MapOverlapSkeleton(F function, FileOptions options)
      : Base("MapOverlap", std::move(function), options) {}

  /// Advances the fields in place by so many time steps:
  /// `s.iterate(steps, fields..., inputs..., proxied..., uniforms...)`.
  ///
  /// The function returns a new value for each region's field. The bits are those of `steps` calls
  /// with a swap between them. Several steps may share one pass over memory, so the function may be
  /// called more than once for a grid point, and must have no side effects.
  template <class... Args>
  void iterate(long long steps, Args&&... args) const {
    constexpr bool kFits = Base::kOutputs == kRegions && sizeof...(Args) >= kRegions;
    static_assert(kFits,
                  "skepu::MapOverlap: iterate takes a field for each region, and the function must "
                  "return a new value for each.");
    static_assert(
        Params::kGroups.randoms == 0,
        "skepu::MapOverlap: iterate takes no function that draws random numbers. Call the "
        "stencil in a loop instead.");
    if constexpr (kFits && Params::kGroups.randoms == 0)
      advance(steps, std::make_index_sequence<kRegions>{}, args...);
  }

  /// An *expression*, as of Map: this call with no output, which another call takes as an
  /// element-wise input. It has the shape of the first field, and the settings of this moment.
  ///
  ///     double norm = sum(square.lazy(residual.lazy(u, f)));
  ///
  /// Throws ShapeError unless the stencil computes a value for each element of that field.
  template <class... Args>
  [[nodiscard]] auto lazy(Args&&... args) const {
    if constexpr (!Base::template checkGrids<Params::kElementwise, Base::kViewRank, Args...>()) {
      return Refused{};
    } else if constexpr (!checkLazy<Params, Args...>()) {
      return Refused{};
    } else {
      auto held = makeExpression<Params>(this->function_, std::index_sequence_for<Args...>{},
                                         std::forward<Args>(args)...);
      return StencilExpression<Params, decltype(held),
                               TypedInputs<Params, Base::kViewRank, 0, Args...>,
                               typename Base::Pads>(std::move(held), this->settings(),
                                                    this->stencil_, this->regions_, this->pads_);
    }
  }

  /// The radius, at first 1: one for all dimensions, or one for each, outermost first.
  template <class... Values>
  MapOverlapSkeleton& setOverlap(Values... radii) {
    for (RegionSettings& region : this->regions_)
      this->set("setOverlap", 0, region.reach, radii...);
    return *this;
  }
  template <std::size_t K, class... Values>
  MapOverlapSkeleton& setOverlapOf(Values... radii) {
    return this->set("setOverlapOf", 0, this->regions_[numbered<K>()].reach, radii...);
  }
  /// A number in one dimension, and otherwise a `std::tuple`.
  auto getOverlap() const { return getOverlapOf<0>(); }
  template <std::size_t K>
  auto getOverlapOf() const {
    return this->get(this->regions_[numbered<K>()].reach);
  }

  /// At first `Duplicate`: one mode for all dimensions, or one for each, outermost first.
  template <class... More>
  MapOverlapSkeleton& setEdgeMode(Edge first, More... more) {
    for (RegionSettings& region : this->regions_) setEdges(region, first, more...);
    return *this;
  }
  template <std::size_t K, class... More>
  MapOverlapSkeleton& setEdgeModeOf(Edge first, More... more) {
    setEdges(this->regions_[numbered<K>()], first, more...);
    return *this;
  }
  /// That of the first dimension, or of dimension D.
  template <int D = 0>
  Edge getEdgeMode() const {
    return getEdgeModeOf<0, D>();
  }
  template <std::size_t K, int D = 0>
  Edge getEdgeModeOf() const {
    static_assert(D >= 0 && D < Base::kViewRank, "skepu: the region has no such dimension.");
    return this->regions_[numbered<K>()].edge[D];
  }

  /// What `Edge::Pad` reads outside the input; at first `T()`.
  template <class Value = Element<0>>
  MapOverlapSkeleton& setPad(const Value& pad) {
    forEachLeaf(this->pads_, [&](auto& own) { store(own, pad); });
    return *this;
  }
  template <std::size_t K>
  MapOverlapSkeleton& setPadOf(const Element<K>& pad) {
    store(field<numbered<K>()>(this->pads_), pad);
    return *this;
  }
  Element<0> getPad() const { return getPadOf<0>(); }
  template <std::size_t K>
  Element<K> getPadOf() const {
    return field<numbered<K>()>(this->pads_).item[0];
  }

  /// The opposite of a stride, at first 1: output x is centred on input `x / k`. One factor for all
  /// dimensions, or one for each.
  template <class... Values>
  MapOverlapSkeleton& setRefinement(Values... factors) {
    return this->set("setRefinement", 1, this->stencil_.refinement, factors...);
  }
  /// A number in one dimension, and otherwise a `std::tuple`.
  auto getRefinement() const { return this->get(this->stencil_.refinement); }

  /// For a Region1D on a matrix; at first `RowWise`.
  MapOverlapSkeleton& setOverlapMode(Overlap overlap) {
    this->stencil_.overlap = overlap;
    return *this;
  }
  Overlap getOverlapMode() const { return this->stencil_.overlap; }

  /// `RedBlack` computes the red outputs, and then the black ones.
  MapOverlapSkeleton& setUpdateMode(UpdateMode mode) {
    this->stencil_.update = mode;
    return *this;
  }
  UpdateMode getUpdateMode() const { return this->stencil_.update; }

 private:
  template <std::size_t K>
  static constexpr std::size_t numbered() {
    static_assert(K < kRegions, "skepu: the function has no such region. They count from 0.");
    return K < kRegions ? K : 0;
  }

  template <class... Edges>
  static void setEdges(RegionSettings& region, Edges... edges) {
    if constexpr (Base::template checkSetter<Edges...>()) {
      const Edge modes[] = {edges...};
      for (std::size_t d = 0; d < 4; ++d) region.edge[d] = modes[d < sizeof...(Edges) ? d : 0];
    }
  }

  template <class T, class Value>
  static void store(Pack<T, 1>& pad, const Value& value) {
    construct<T>(pad.item, value);
  }

  /// The fields are both the outputs and the first inputs.
  template <std::size_t... K, class... Args>
  void advance(long long steps, std::index_sequence<K...>, Args&... args) const {
    using All = std::tuple<Args&...>;
    if constexpr (Base::template checkCall<std::tuple_element_t<K, All>..., Args&...>()) {
      using Matched = Arguments<Params, kRegions, std::tuple_element_t<K, All>..., Args&...>;
      static_assert(!Matched::writesAProxy(std::make_index_sequence<Matched::kOperands>{}),
                    "skepu::MapOverlap: iterate changes only the fields. Take each proxy by const "
                    "reference, as in const skepu::Vec<T>&.");
      const auto all = addressesOf(args...);
      this->bind(*field<K>(all)..., args...).iterate(steps);
    }
  }
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a stencil: a skeleton that computes each output from the inputs round the same position.
///
///     auto smooth = skepu::MapOverlap(SKEPU_LAMBDA((skepu::Region1D<int> r) {
///       return r(-1) + r(0) + r(1);
///     }));
///     smooth(out, in);  // in = {1, 2, 3, 4}, out = {4, 6, 9, 11}
///
/// The function takes one region or several, and then `Arity` element-wise values. A call is
/// `s(outputs..., fields..., inputs..., proxied..., uniforms...)`. An output may be a field: all
/// reads then come first, but for a black pass, which sees the red one's results.
///
/// A call throws ShapeError, and changes nothing, if the extents do not suit the edge mode. It also
/// throws that if the function reads beyond the radius of `setOverlap`.
/// @see MapPool, for windows with no centre and no edge.
template <int Arity = 0, class F>
[[nodiscard]] auto MapOverlap(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  static_assert(Arity >= 0, "skepu::MapOverlap: the arity counts element-wise inputs, from 0.");
  if constexpr (detail::checkStencilFunction<F, false, Arity>()) {
    return detail::MapOverlapSkeleton<F, Arity>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
