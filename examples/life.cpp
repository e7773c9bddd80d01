// Conway's Game of Life on a torus: a glider leaves at one edge and comes back at the other.
#include <cstddef>
#include <cstdint>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <utility>

SKEPU_FUNCTION std::uint8_t nextState(skepu::Region2D<std::uint8_t> r) {
  const int neighbours =
      r(-1, -1) + r(-1, 0) + r(-1, 1) + r(0, -1) + r(0, 1) + r(1, -1) + r(1, 0) + r(1, 1);
  return (neighbours | r(0, 0)) == 3 ? 1 : 0;  // Three neighbours, or two and alive itself.
}

int main() {
  constexpr std::size_t kRows = 8;
  constexpr std::size_t kCols = 16;
  constexpr int kGenerations = 60;
  skepu::Matrix<std::uint8_t> board(kRows, kCols);
  skepu::Matrix<std::uint8_t> next(kRows, kCols);
  board(0, 1) = board(1, 2) = board(2, 0) = board(2, 1) = board(2, 2) = 1;

  auto live = skepu::MapOverlap(skepu::fn<nextState>);
  live.setEdgeMode(skepu::Edge::Cyclic);
  for (int generation = 0; generation < kGenerations; ++generation) {
    live(next, board);
    std::swap(board, next);
  }

  board.flush();  // On a cluster, each rank has so far held only its own rows.
  for (std::size_t i = 0; i < kRows; ++i) {
    for (std::size_t j = 0; j < kCols; ++j) skepu::io::cout << (board(i, j) == 1 ? '#' : '.');
    skepu::io::cout << '\n';
  }
  skepu::io::cout << kGenerations << " generations on " << live.lastBackend().getType() << '\n';
}
