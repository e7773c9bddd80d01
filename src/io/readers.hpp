// The reader of each format, for a file that is open already. A pipe can be opened only once, and
// its format must be found first.
#pragma once

#include <cstddef>

#include "io/input_file.hpp"
#include "skepu/containers/file_formats.hpp"
#include "skepu/containers/matrix_market.hpp"

namespace skepu::detail {

void readNpy(InputFile& file, NumberType type, std::size_t rank, MakeDense make);

// For these two, `rank` is 1 or 2.
void readDenseMtx(InputFile& file, NumberType type, std::size_t rank, MakeDense make);
void readTable(InputFile& file, NumberType type, std::size_t rank, MakeDense make, char delimiter);

CsrArrays<std::byte> readSparseMtx(InputFile& file, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate);

}  // namespace skepu::detail
