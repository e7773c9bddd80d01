// The compiled readers and writers of .npy and .mtx files. They know no container.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "skepu/containers/number_type.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

using Extents = std::span<const std::size_t>;

/// Makes a container of that shape, and gives its storage, all of which the reader overwrites.
using MakeDense = FunctionRef<void*(Extents)>;

/// A dense array to be written, with its element type erased. It owns nothing.
struct DenseView {
  NumberType type;
  Extents extents;
  const void* values;
};

/// Likewise for a matrix in compressed sparse rows.
struct SparseView {
  NumberType type;
  std::size_t rows, cols;
  const void* values;
  const std::size_t* rowPointers;
  const std::size_t* columns;
};

void readNpy(const std::string& path, NumberType type, std::size_t rank, MakeDense make);
void readDenseMtx(const std::string& path, NumberType type, std::size_t rank, MakeDense make);
void writeNpy(const std::string& path, const DenseView& array);
void writeDenseMtx(const std::string& path, const DenseView& array);
void writeSparseMtx(const std::string& path, const SparseView& matrix);

// Collective operations, in which each rank reads or writes its own partition.

/// `made` is the buffer of the container, once `make` has made that.
void readNpyOverRanks(const std::string& path, NumberType type, std::size_t rank, MakeDense make,
                      const Buffer& made);
void writeNpyOverRanks(const std::string& path, NumberType type, Extents extents,
                       const Buffer& elements);

}  // namespace skepu::detail
