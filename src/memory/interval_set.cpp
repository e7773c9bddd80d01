#include "memory/interval_set.hpp"

namespace skepu::detail {

std::size_t IntervalSet::firstEndingAfter(std::size_t element) const {
  const auto found = std::partition_point(parts_.begin(), parts_.end(),
                                          [&](Interval part) { return part.end <= element; });
  return static_cast<std::size_t>(found - parts_.begin());
}

void IntervalSet::add(Interval range) {
  if (range.empty() || (parts_.size() == 1 && parts_.front().contains(range))) return;
  const auto first = std::partition_point(parts_.begin(), parts_.end(),
                                          [&](Interval part) { return part.end < range.begin; });
  auto last = first;
  for (; last != parts_.end() && last->begin <= range.end; ++last) range = hull(range, *last);
  if (first == last) {
    parts_.insert(first, range);
  } else {
    *first = range;
    parts_.erase(first + 1, last);
  }
}

void IntervalSet::erase(Interval range) {
  auto first = parts_.begin() + static_cast<std::ptrdiff_t>(firstEndingAfter(range.begin));
  if (first != parts_.end() && first->begin < range.begin) {
    if (first->end > range.end) {  // The range splits one interval in two.
      const auto right = parts_.insert(first + 1, {range.end, first->end});
      (right - 1)->end = range.begin;
      return;
    }
    (first++)->end = range.begin;
  }
  auto last = first;
  while (last != parts_.end() && last->end <= range.end) ++last;
  if (last != parts_.end()) last->begin = std::max(last->begin, range.end);
  parts_.erase(first, last);
}

std::size_t IntervalSet::count(Interval range) const {
  std::size_t total = 0;
  forEachPart(range, [&](Interval part) { total += part.size(); });
  return total;
}

Interval IntervalSet::firstPart(Interval range) const {
  const std::size_t i = firstEndingAfter(range.begin);
  return i < parts_.size() ? overlap(parts_[i], range) : Interval{};
}

Interval IntervalSet::firstGap(Interval range) const {
  std::size_t i = firstEndingAfter(range.begin);
  if (i < parts_.size() && parts_[i].begin <= range.begin) range.begin = parts_[i++].end;
  if (i < parts_.size()) range.end = std::min(range.end, parts_[i].begin);
  return range;
}

}  // namespace skepu::detail
