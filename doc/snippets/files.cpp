#include <unistd.h>

#include <filesystem>
#include <skepu-lib/io.hpp>
#include <string>
#include <vector>

int main() {
  const auto folder =
      std::filesystem::temp_directory_path() / ("skepu-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);

  skepu::io::save(folder / "a.mtx", skepu::Matrix<int>(2, 2, std::vector{4, 0, 1, 3}));

  auto a = skepu::io::load<skepu::SparseMatrix<double>>(folder / "a.mtx");  // 3 entries
  auto dense = skepu::io::load<skepu::Matrix<float>>(folder / "a.mtx");
  skepu::io::save(folder / "a.npy", dense);  // For numpy.load.

  std::filesystem::remove_all(folder);
  return a.total_nnz() == 3 && dense(1, 0) == 1 ? 0 : 1;
}
