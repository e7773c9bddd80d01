#include "support/stencil_reference.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace support {
namespace {

using skepu::Edge;
using skepu::UpdateMode;

/// Offset `offset` from an output reads the input at `position`, or the pad value.
struct Read {
  int offset;
  std::optional<int> position;
};

/// Adds all that output x reads in dimension d to `reads`, and says whether it is computed.
bool addReads(std::vector<Read>& reads, const StencilCase& c, std::size_t d,
              std::optional<std::size_t> own, int x) {
  if (!own) {
    reads.push_back({0, x});
    return true;
  }
  const int in = c.in[d], reach = c.reach[*own], stride = c.stride[*own];
  if (c.isPool) {
    for (int i = 0; i < reach; ++i) reads.push_back({i, x * stride + i});
    return true;
  }
  const Edge edge = c.edgeOf(*own);
  const int centre = c.refinement[*own] > 1 ? x / c.refinement[*own]
                     : stride > 1           ? x * stride + (edge == Edge::None ? reach : 0)
                                            : x + (in - c.out[d]) / 2;
  bool isComputed = true;
  for (int i = -reach; i <= reach; ++i) {
    if (edge == Edge::None && (centre + i < 0 || centre + i >= in)) isComputed = false;
    reads.push_back({i, positionRead(centre + i, in, edge)});
  }
  return isComputed;
}

/// What the outputs along one dimension read.
struct Dimension {
  std::optional<std::size_t> own;  ///< The dimension of the region that it is.
  std::vector<Read> reads;         ///< Equally many for each output.
  std::size_t readsEach = 0;
  std::vector<char> isComputed;
  std::size_t x = 0;  ///< The output at hand.
};

class Reference {
 public:
  explicit Reference(const StencilCase& c) : c_(c), dimensions_(c.in.size()) {
    for (std::size_t d = 0; d < dimensions_.size(); ++d) {
      Dimension& along = dimensions_[d];
      along.own = ownOf(d);
      for (int x = 0; x < c.out[d]; ++x) {
        along.isComputed.push_back(addReads(along.reads, c, d, along.own, x) ? 1 : 0);
        if (x == 0) along.readsEach = along.reads.size();
      }
    }
  }

  /// Computes the outputs whose sum of indices has this parity, or all.
  void pass(std::vector<Cell>& out, const std::vector<Cell>& in, std::optional<int> parity) {
    for (std::size_t e = 0; e < out.size(); ++e) {
      std::size_t rest = e;
      for (std::size_t d = dimensions_.size(); d-- > 0; rest /= c_.out[d]) {
        dimensions_[d].x = rest % c_.out[d];
      }
      Cell hash = 0;
      std::size_t sum = 0;
      bool isComputed = true;
      for (const Dimension& along : dimensions_) {
        isComputed &= along.isComputed[along.x] != 0;
        if (!along.own) continue;
        hash = hashed(hash, along.x);
        sum += along.x;
      }
      if (!isComputed || (parity && static_cast<int>(sum % 2) != *parity)) continue;
      hashReads(hash, in, 0, 0, {0, true});
      out[e] = hash;
    }
  }

 private:
  struct Offsets {
    int sum;
    bool areZero;
  };

  std::optional<std::size_t> ownOf(std::size_t d) const {
    if (c_.reach.size() == c_.in.size()) return d;
    if (d == (c_.overlap == skepu::Overlap::RowWise ? 1 : 0)) return 0;
    return std::nullopt;
  }

  /// `element` is negative for the pad value.
  void hashReads(Cell& hash, const std::vector<Cell>& in, std::size_t d, std::ptrdiff_t element,
                 Offsets offsets) const {
    if (d == dimensions_.size()) {
      if (c_.skipsOwnColour() && offsets.sum % 2 == 0 && !offsets.areZero) return;
      hash = hashed(hash, element < 0 ? kPadCell : in.at(element));
      return;
    }
    const Dimension& along = dimensions_[d];
    for (const Read& read : std::span(&along.reads[along.x * along.readsEach], along.readsEach)) {
      hashReads(hash, in, d + 1,
                element < 0 || !read.position ? -1 : element * c_.in[d] + *read.position,
                {offsets.sum + read.offset, offsets.areZero && read.offset == 0});
    }
  }

  const StencilCase& c_;
  std::vector<Dimension> dimensions_;
};

}  // namespace

std::ostream& operator<<(std::ostream& os, const StencilCase& c) {
  const auto list = [&](const char* name, const std::vector<int>& values) {
    os << name;
    for (const int value : values) os << ' ' << value;
    os << ", ";
  };
  list("in", c.in);
  list("out", c.out);
  list(c.isPool ? "pool" : "radius", c.reach);
  list("stride", c.stride);
  list("refinement", c.refinement);
  for (std::size_t d = 0; d < c.reach.size(); ++d) os << c.edgeOf(d) << ", ";
  return os << c.update << ", " << c.overlap << (c.isInPlace ? ", in place" : "");
}

std::optional<int> positionRead(int x, int extent, Edge edge) {
  while (x < 0 || x >= extent) {
    if (edge == Edge::Pad || edge == Edge::None) return std::nullopt;
    if (edge == Edge::Duplicate || extent == 1) return std::clamp(x, 0, extent - 1);
    if (edge == Edge::Cyclic) x += x < 0 ? extent : -extent;
    if (edge == Edge::Reflect) x = x < 0 ? -1 - x : (extent - 1) - (x - extent);
    if (edge == Edge::Mirror) x = x < 0 ? -x : (extent - 2) - (x - extent);
  }
  return x;
}

std::size_t productOf(const std::vector<int>& extents) {
  std::size_t product = 1;
  for (const int extent : extents) product *= extent;
  return product;
}

std::vector<Cell> referenceStencil(const StencilCase& c, std::vector<Cell> out,
                                   std::vector<Cell> in) {
  Reference reference(c);
  if (c.update == UpdateMode::Normal) reference.pass(out, in, std::nullopt);
  if (c.update == UpdateMode::Red || c.update == UpdateMode::RedBlack) reference.pass(out, in, 1);
  if (c.isInPlace) in = out;
  if (c.update == UpdateMode::Black || c.update == UpdateMode::RedBlack) reference.pass(out, in, 0);
  return out;
}

}  // namespace support
