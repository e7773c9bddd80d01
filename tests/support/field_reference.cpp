#include <optional>

#include "support/field_calls.hpp"
#include "support/stencil_reference.hpp"
#include "support/values.hpp"

namespace support {
namespace {

std::uint64_t truncated(std::uint64_t value, int bits) {
  return value << (64 - bits) >> (64 - bits);
}

/// One grid point of a plain loop.
struct GridPoint {
  const FieldCase& c;
  std::vector<int> x;
  std::uint64_t hash = 0;
  bool isComputed = true;

  /// Hashes the field's region from dimension d on. `element` is empty for the pad value.
  void read(std::size_t f, const std::vector<std::uint64_t>& field, std::size_t d,
            std::optional<std::size_t> element) {
    if (d == x.size()) {
      hash = folded(hash, element ? field[*element] : padOfField(f));
      return;
    }
    const FieldSettings& settings = c.fields[f];
    for (int i = -settings.reach[d]; i <= settings.reach[d]; ++i) {
      const std::optional<int> at = positionRead(x[d] + i, c.extents[d], settings.edges[d]);
      isComputed &= at || settings.edges[d] != skepu::Edge::None;
      read(f, field, d + 1,
           element && at ? std::optional(*element * c.extents[d] + *at) : std::nullopt);
    }
  }
};

FieldValues afterStep(const FieldCase& c, const FieldValues& now) {
  const std::vector<int> bits = bitsOf(c.function);
  FieldValues next = now;
  GridPoint point{c, c.extents};
  for (std::size_t e = 0; e < now[0].size(); ++e) {
    for (std::size_t d = c.extents.size(), rest = e; d-- > 0; rest /= c.extents[d])
      point.x[d] = static_cast<int>(rest % c.extents[d]);
    point.hash = kFieldSalt;
    point.isComputed = true;
    for (const int index : point.x) point.hash = folded(point.hash, index);
    for (std::size_t f = 0; f < now.size(); ++f) point.read(f, now[f], 0, 0);
    if (now.size() == 2) point.hash = folded(point.hash, otherInputAt(e));
    if (c.function == Fields::WithTable) point.hash = folded(point.hash, otherInputAt(now[0][e]));
    for (std::size_t f = 0; f < now.size() && point.isComputed; ++f)
      next[f][e] = truncated(folded(point.hash, f), bits[f]);
  }
  return next;
}

}  // namespace

int rankOf(Fields function) {
  return function == Fields::Line ? 1 : function >= Fields::Volume ? 3 : 2;
}

std::vector<int> bitsOf(Fields function) {
  if (function == Fields::OneWord || function == Fields::OneWordVolume) return {32};
  if (function == Fields::WithTable) return {8};
  if (function == Fields::FiveWords) return {64, 64, 32};
  return {32, 16};
}

std::ostream& operator<<(std::ostream& os, const FieldCase& c) {
  os << "function " << static_cast<int>(c.function) << ", " << c.steps
     << (c.iterates ? " steps" : " calls") << " on";
  for (const int extent : c.extents) os << ' ' << extent;
  for (const FieldSettings& field : c.fields) {
    os << ';';
    for (std::size_t d = 0; d < c.extents.size(); ++d)
      os << ' ' << field.reach[d] << ' ' << field.edges[d];
  }
  return os;
}

FieldValues startingFields(const FieldCase& c) {
  FieldValues values;
  for (const int bits : bitsOf(c.function)) {
    values.push_back(randomValues<std::uint64_t>(productOf(c.extents),
                                                 static_cast<unsigned>(values.size() + 1)));
    for (std::uint64_t& value : values.back()) value = truncated(value, bits);
  }
  return values;
}

FieldValues referenceFields(const FieldCase& c) {
  FieldValues values = startingFields(c);
  for (int step = 0; step < c.steps; ++step) values = afterStep(c, values);
  return values;
}

}  // namespace support
