// Intervals of elements, and sets of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace skepu::detail {

/// The elements [begin, end).
struct Interval {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin >= end; }
  std::size_t size() const { return empty() ? 0 : end - begin; }
  bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Interval&) const = default;
};

inline Interval overlap(Interval a, Interval b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// The smallest interval that holds both.
inline Interval hull(Interval a, Interval b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// A set of elements, as sorted intervals that neither overlap nor touch. It keeps its capacity, so
/// a repeated pattern of changes allocates nothing.
class IntervalSet {
 public:
  void add(Interval range);
  void remove(Interval range) {
    if (!parts_.empty() && !range.empty()) erase(range);
  }
  void clear() { parts_.clear(); }
  /// After this, one `add` or `remove` cannot fail.
  void reserveForOneChange() {
    if (parts_.size() == parts_.capacity()) parts_.reserve(2 * parts_.size() + 2);
  }

  bool empty() const { return parts_.empty(); }
  const std::vector<Interval>& parts() const { return parts_; }
  /// The smallest interval that holds the set.
  Interval extent() const {
    return empty() ? Interval{} : Interval{parts_.front().begin, parts_.back().end};
  }
  bool covers(Interval range) const {
    // Every call asks, and the usual sets have no interval or one.
    if (parts_.size() > 1) return firstGap(range).empty();
    return range.empty() || (!parts_.empty() && parts_.front().contains(range));
  }
  bool meets(Interval range) const { return !empty() && !firstPart(range).empty(); }
  /// How many elements of `range` are in the set.
  std::size_t count(Interval range) const;

  /// The first run of `range` that is in the set, or that is not; empty if there is none.
  Interval firstPart(Interval range) const;
  Interval firstGap(Interval range) const;

  /// Calls `visit` on each such run. `visit` may change the set.
  template <class Visit>
  void forEachPart(Interval range, const Visit& visit) const {
    if (empty()) return;
    for (Interval run; !(run = firstPart(range)).empty(); range.begin = run.end) visit(run);
  }
  template <class Visit>
  void forEachGap(Interval range, const Visit& visit) const {
    if (parts_.size() == 1 && parts_.front().contains(range)) return;
    for (Interval run; !(run = firstGap(range)).empty(); range.begin = run.end) visit(run);
  }

 private:
  void erase(Interval range);
  /// The position of the first interval that ends after `element`.
  std::size_t firstEndingAfter(std::size_t element) const;

  std::vector<Interval> parts_;
};

}  // namespace skepu::detail
