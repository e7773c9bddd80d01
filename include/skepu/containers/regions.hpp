// Regions and pools: how the function of a MapOverlap or a MapPool reads its input.
//
// They only read, and are good until the function returns. SKEPU_CHECKED checks the offsets for all
// outputs, and any other build for a few.
#pragma once

#include <cstddef>
#include <ostream>
#include <type_traits>

#include "skepu/containers/index.hpp"
#include "skepu/containers/printed.hpp"
#include "skepu/containers/region_data.hpp"
#include "skepu/runtime/check.hpp"
#include "skepu/runtime/neighbours.hpp"

namespace skepu {
namespace detail {

SKEPU_DETAIL_BEGIN_CHECKED

/// The base of the regions and the pools: reads an input element by its offset. `Storage` is what
/// the caller must keep alive for a view near an edge; only Region1D needs any.
template <class T, int Rank, bool IsPool>
class View {
 public:
  using value_type = std::remove_const_t<T>;
  using Reader = Neighbours<value_type, Rank, IsPool>;
  using Storage = Record<>;
  static constexpr int kRank = Rank;
  static constexpr bool kIsPool = IsPool;

  SKEPU_FUNCTION explicit View(const Reader& neighbours, Storage = {}) : neighbours_(neighbours) {}

  /// For debugging: the elements in storage order, a row to a line.
  friend std::ostream& operator<<(std::ostream& os, const View& view) {
    view.print(os, {}, 0);
    return os;
  }

 protected:
  SKEPU_FUNCTION int radius(int axis) const { return neighbours_.reach[axis]; }
  SKEPU_FUNCTION std::size_t anchor(int axis) const { return neighbours_.anchor[axis]; }
  SKEPU_FUNCTION std::size_t size(int axis) const {
    return static_cast<std::size_t>(neighbours_.reach[axis]);
  }

  template <class... Offsets>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE value_type read(Offsets... offsets) const {
    const Position<Rank> offset{{static_cast<std::ptrdiff_t>(offsets)...}};
#ifdef SKEPU_CHECKED
    for (int d = 0; d < Rank; ++d) {
      if (neighbours_.offsetsOn(d).holds(offset.x[d])) continue;
      failCheck(&"i\0j\0k\0l"[std::ptrdiff_t{2} * d], IsPool ? "Pool" : "Region", 0,
                static_cast<std::size_t>(offset.x[d]), size(d), nullptr);
    }
#endif
    return *neighbours_.address(offset);
  }

 private:
  void print(std::ostream& os, Position<Rank> offset, int axis) const {
    const Stretch offsets = neighbours_.offsetsOn(axis);
    for (std::ptrdiff_t x = offsets.lo; x < offsets.hi; ++x) {
      offset.x[axis] = x;
      axis + 1 < Rank ? print(os, offset, axis + 1)
                      : void(printElement(os, *neighbours_.address(offset)) << ' ');
    }
    os << '\n';
  }

  Reader neighbours_;
};

SKEPU_DETAIL_END_CHECKED

}  // namespace detail

SKEPU_DETAIL_BEGIN_CHECKED

/// The elements round a centre: `r(0)` is the centre, and `r(-oi)` to `r(oi)` are all of them.
template <class T>
struct Region1D : detail::View<T, 1, false> {
  using Base = detail::View<T, 1, false>;
  using typename Base::value_type;
  using Storage = detail::EdgeRegion<value_type>;

  int oi = this->radius(0);
  /// `data[i * stride]` is `r(i)`. It acts as a pointer to the centre, and converts to one.
  detail::RegionData<value_type> data;
  std::size_t stride;

  SKEPU_FUNCTION explicit Region1D(const typename Base::Reader& neighbours)
      : Base(neighbours),
        data(neighbours.address({})),
        stride(static_cast<std::size_t>(neighbours.pitch[0])) {}

  /// Near an edge. A compiler drops `storage` if it sees that the function does not use `data`.
  SKEPU_FUNCTION Region1D(const typename Base::Reader& neighbours, Storage& storage)
      : Base(neighbours), data(storage), stride(1) {
    storage.set(neighbours);
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE value_type operator()(int i) const { return this->read(i); }
};

/// `r(i, j)` lies i rows below the centre and j columns to its right.
template <class T>
struct Region2D : detail::View<T, 2, false> {
  using detail::View<T, 2, false>::View;
  int oi = this->radius(0), oj = this->radius(1);
  Index2D idx{this->anchor(0), this->anchor(1)};  ///< The centre's position in the input.

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(int i, int j) const {
    return this->read(i, j);
  }
};

template <class T>
struct Region3D : detail::View<T, 3, false> {
  using detail::View<T, 3, false>::View;
  int oi = this->radius(0), oj = this->radius(1), ok = this->radius(2);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(int i, int j, int k) const {
    return this->read(i, j, k);
  }
};

template <class T>
struct Region4D : detail::View<T, 4, false> {
  using detail::View<T, 4, false>::View;
  int oi = this->radius(0), oj = this->radius(1), ok = this->radius(2), ol = this->radius(3);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(int i, int j, int k,
                                                                       int l) const {
    return this->read(i, j, k, l);
  }
};

/// A window of `si` elements, counted from its first.
template <class T>
struct Pool1D : detail::View<T, 1, true> {
  using detail::View<T, 1, true>::View;
  std::size_t si = this->size(0);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(std::size_t i) const {
    return this->read(i);
  }
};

template <class T>
struct Pool2D : detail::View<T, 2, true> {
  using detail::View<T, 2, true>::View;
  std::size_t si = this->size(0), sj = this->size(1);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(std::size_t i,
                                                                       std::size_t j) const {
    return this->read(i, j);
  }
};

template <class T>
struct Pool3D : detail::View<T, 3, true> {
  using detail::View<T, 3, true>::View;
  std::size_t si = this->size(0), sj = this->size(1), sk = this->size(2);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(std::size_t i, std::size_t j,
                                                                       std::size_t k) const {
    return this->read(i, j, k);
  }
};

template <class T>
struct Pool4D : detail::View<T, 4, true> {
  using detail::View<T, 4, true>::View;
  std::size_t si = this->size(0), sj = this->size(1), sk = this->size(2), sl = this->size(3);

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::remove_const_t<T> operator()(std::size_t i, std::size_t j,
                                                                       std::size_t k,
                                                                       std::size_t l) const {
    return this->read(i, j, k, l);
  }
};

SKEPU_DETAIL_END_CHECKED

namespace detail {

template <class T, int Rank, bool IsPool>
std::true_type isView(const View<T, Rank, IsPool>*);
std::false_type isView(const void*);

/// Whether a parameter is a region or a pool.
template <class P>
inline constexpr bool kIsView =
    decltype(detail::isView(static_cast<std::remove_cvref_t<P>*>(nullptr)))::value;

}  // namespace detail
}  // namespace skepu
