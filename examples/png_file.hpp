// PNG files, through libpng. A failure is a std::runtime_error that names the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "image.hpp"

/// Reads a PNG of any kind, with no gamma or colour correction. A palette becomes RGB, a tRNS chunk
/// becomes alpha, and grey of 1, 2 or 4 bits is stretched to 8.
Image readPng(const std::string& path);

/// Writes `width * height` 8-bit samples, given row by row. A failure leaves an older file whole.
void writeGreyPng(const std::string& path, std::size_t width, std::size_t height,
                  const std::uint8_t* samples);

/// The same for pixels of three samples: red, green and blue.
void writeRgbPng(const std::string& path, std::size_t width, std::size_t height,
                 const std::uint8_t* samples);
