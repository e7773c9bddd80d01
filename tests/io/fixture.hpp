// A scratch folder for the files of a test.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <skepu-lib/io.hpp>
#include <string>
#include <string_view>

#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

namespace fs = std::filesystem;
namespace io = skepu::io;
using skepu::IoError;
using skepu::Matrix;
using skepu::SparseMatrix;
using skepu::Vector;

class FileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string fileWith(const std::string& name, std::string_view bytes) const {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return folder_ / name;
  }

  static std::string contentsOf(const fs::path& file) {
    std::ifstream in(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  template <class C>
  C reloaded(const std::string& name, const C& container) const {
    io::save(folder_ / name, container);
    return io::load<C>(folder_ / name);
  }

  const fs::path folder_ = fs::temp_directory_path() / ("skepu-files-" + std::to_string(getpid()));
};

/// Row by row. Also checks that each row's columns ascend.
template <class T>
std::vector<T> denseOf(const SparseMatrix<T>& matrix) {
  std::vector<T> dense(matrix.total_rows() * matrix.total_cols());
  const std::size_t* pointers = matrix.get_row_pointers();
  const std::size_t* columns = matrix.get_col_indices();
  for (std::size_t row = 0; row < matrix.total_rows(); ++row) {
    for (std::size_t i = pointers[row]; i < pointers[row + 1]; ++i) {
      EXPECT_TRUE(i == pointers[row] || columns[i - 1] < columns[i]) << "row " << row;
      dense.at(row * matrix.total_cols() + columns[i]) = matrix.get_values()[i];
    }
  }
  return dense;
}

}  // namespace support
