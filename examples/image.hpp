// An image in memory, and the conversions that make two of them comparable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

struct Image {
  std::string name;
  std::size_t width = 0;
  std::size_t height = 0;
  bool colour = false;
  bool alpha = false;
  int bits = 8;                        ///< 8 or 16.
  std::vector<std::uint16_t> samples;  ///< Row by row, with a pixel's channels side by side.

  std::size_t channels() const { return (colour ? 3 : 1) + (alpha ? 1 : 0); }
  unsigned peak() const { return (1U << bits) - 1; }
  /// As in "600 x 400, 8-bit RGB".
  std::string format() const;
};

/// Each pixel's mean over its colours, at 8 bits. Alpha is ignored.
std::vector<std::uint8_t> greyOf(const Image& image);

/// Removes an alpha channel in which every pixel is opaque.
void dropOpaqueAlpha(Image& image);

/// Gives both images the same channels and depth, and loses nothing of either. Throws
/// std::runtime_error if their sizes differ.
void makeComparable(Image& a, Image& b);

/// Each sample moved to the middle of one of 16 equal bands: `x / 16 * 16 + 8` at 8 bits.
Image withSixteenLevels(Image image);

/// Colour ramps and rings, the same on every machine.
Image testPattern();
