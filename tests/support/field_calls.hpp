// Stencils over several fields: the calls, compiled once, and the same as plain loops.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "skepu/core/stencil.hpp"
#include "skepu/runtime/backend.hpp"

namespace support {

/// The functions. Each hashes its index, every element of every region, and its other arguments.
enum class Fields {
  Line,           ///< Vectors of 32 and 16 bits, and an element-wise input.
  OneWord,        ///< One matrix of 32 bits.
  TwoWords,       ///< Matrices of 32 and 16 bits, and an element-wise input.
  FiveWords,      ///< Matrices of 64, 64 and 32 bits.
  WithTable,      ///< A matrix of 8 bits, and a proxy.
  Volume,         ///< Tensors of 32 and 16 bits, and an element-wise input.
  OneWordVolume,  ///< One tensor of 32 bits.
};

int rankOf(Fields function);
/// The bits of each field's elements.
std::vector<int> bitsOf(Fields function);

struct FieldSettings {
  std::vector<int> reach;
  std::vector<skepu::Edge> edges;
};

struct FieldCase {
  Fields function;
  std::vector<int> extents;
  std::vector<FieldSettings> fields;
  int steps = 1;
  bool iterates = true;  ///< Otherwise each step is a call, with a swap after it.
};

std::ostream& operator<<(std::ostream& os, const FieldCase& c);

/// The elements of each field.
using FieldValues = std::vector<std::vector<std::uint64_t>>;

SKEPU_FUNCTION inline std::uint64_t folded(std::uint64_t hash, std::uint64_t value) {
  hash = (hash + value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

// What the functions take besides their fields.
inline constexpr std::uint64_t kFieldSalt = 77;
inline std::uint8_t padOfField(std::size_t field) { return static_cast<std::uint8_t>(200 + field); }
inline std::uint8_t otherInputAt(std::size_t element) {
  return static_cast<std::uint8_t>(element * 7 % 251);
}
inline constexpr std::size_t kTableSize = 256;

FieldValues startingFields(const FieldCase& c);
FieldValues referenceFields(const FieldCase& c);

struct FieldResults {
  FieldValues values;
  std::string explanation;
};

/// Calls `between`, if any, after half of the steps, and again after all of them.
FieldResults callFields(const skepu::BackendSpec& spec, const FieldCase& c,
                        void (*between)() = nullptr);

}  // namespace support
