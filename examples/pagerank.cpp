// Ranks the nodes of a graph, given as a matrix in a file, where entry (i, j) is a link from i to
// j.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <numeric>
#include <skepu-lib/blas.hpp>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "command_line.hpp"
#include "hash.hpp"

namespace {

using Matrix = skepu::SparseMatrix<double>;
using Vector = skepu::Vector<double>;

struct Options {
  std::string graph, array, save;
  double damping = 0.85, tolerance = 1e-10;
  std::size_t mostSteps = 10'000, top = 10;
  bool isWeighted = false;
};

/// Where a surfer who follows a link goes.
struct Walk {
  Matrix moves;                    ///< Entry (j, i) is the chance of going from i to j.
  skepu::Vector<bool> isDangling;  ///< From a node with no links, the surfer jumps to any node.
  std::size_t danglingCount;
};

/// Each number from 1 links to its proper divisors.
Matrix divisorGraph(std::size_t nodes) {
  std::vector<std::size_t> from, to;
  for (std::size_t divisor = 1; divisor <= nodes; ++divisor) {
    for (std::size_t multiple = 2 * divisor; multiple <= nodes; multiple += divisor) {
      from.push_back(multiple - 1);
      to.push_back(divisor - 1);
    }
  }
  return Matrix::from_coo(nodes, nodes, from, to, std::vector<double>(from.size(), 1));
}

Walk walkOn(const std::string& name, const Matrix& graph, bool isWeighted) {
  const std::size_t n = graph.total_rows();
  checkGraph(name, n, graph.total_cols());
  const std::size_t* starts = graph.get_row_pointers();
  const std::size_t* targets = graph.get_col_indices();
  const double* values = graph.get_values();

  std::vector<std::size_t> from, to;
  std::vector<double> chances;
  std::vector<char> isDangling(n);
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t first = chances.size();
    double total = 0;
    for (std::size_t k = starts[i]; k < starts[i + 1]; ++k) {
      if (values[k] == 0) continue;
      const double weight = isWeighted ? values[k] : 1;
      total += weight;
      if (weight < 0 || !std::isfinite(total)) {
        throw std::runtime_error(name + ": the link from " + std::to_string(i + 1) + " to " +
                                 std::to_string(targets[k] + 1) + " has a weight that is " +
                                 (weight < 0 ? "negative" : "too large, or no number") +
                                 ". Without --weighted, all links count the same.");
      }
      from.push_back(i);
      to.push_back(targets[k]);
      chances.push_back(weight);
    }
    for (std::size_t k = first; k < chances.size(); ++k) chances[k] /= total;
    isDangling[i] = static_cast<char>(total == 0);
  }
  return {Matrix::from_coo(n, n, to, from, chances),
          skepu::Vector<bool>(isDangling.begin(), isDangling.end()),
          static_cast<std::size_t>(std::count(isDangling.begin(), isDangling.end(), 1))};
}

/// A node's change in this step, and the rank that no link will carry away from it in the next.
SKEPU_FUNCTION skepu::multiple<double, double> changeAndStranded(double rank, double linked,
                                                                 bool isDangling, double jumped) {
  const double next = linked + jumped;
  return skepu::ret(std::fabs(next - rank), isDangling ? next : 0);
}

void printTop(std::span<const double> ranks, std::size_t count) {
  std::vector<std::size_t> nodes(ranks.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  count = std::min(count, nodes.size());
  std::partial_sort(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(count), nodes.end(),
                    [&](std::size_t a, std::size_t b) {
                      return ranks[a] != ranks[b] ? ranks[a] > ranks[b] : a < b;
                    });
  if (count != 0) std::printf("\n%10s  %s\n", "Node", "Rank");
  for (std::size_t i = 0; i < count; ++i)
    std::printf("%10zu  %.6e\n", nodes[i] + 1, ranks[nodes[i]]);
}

ExitStatus rankNodes(const Options& options) {
  checkSavePath(options.save);
  const bool isOwn = options.graph.empty();
  const std::string name = isOwn ? "the divisors of 1 to 10000" : options.graph;
  const Walk walk =
      walkOn(name, isOwn ? divisorGraph(10'000) : skepu::io::load<Matrix>(name, options.array),
             options.isWeighted);
  const std::size_t n = walk.isDangling.size();
  const double even = 1 / static_cast<double>(n), damping = options.damping;

  auto measure = skepu::MapReduce<3>(skepu::fn<changeAndStranded>, std::plus<double>());
  auto add = skepu::Map<1>(std::plus<double>());
  Vector ranks(n, even), linked(n);
  double stranded = even * static_cast<double>(walk.danglingCount), change = 0;
  std::size_t steps = 0;

  skepu::TimerLinux_GTOD timer;
  timer.start();
  do {
    skepu::blas::sparse::csrmv(skepu::blas::Op::NoTrans, damping, walk.moves, ranks, 0.0, linked);
    const double jumped = (1 - damping + damping * stranded) * even;
    std::tie(change, stranded) = measure(ranks, linked, walk.isDangling, jumped);
    add(ranks, linked, jumped);
  } while (++steps < options.mostSteps && change > options.tolerance);
  timer.stop();

  std::printf("Graph:    %s, %zu nodes (%zu dangling), %zu links\n", name.c_str(), n,
              walk.danglingCount, walk.moves.total_nnz());
  std::printf("Back end: %s\n", describe(add.lastBackend()).c_str());
  std::printf("Steps:    %zu\n", steps);
  std::printf("Change:   %.3e\n", change);
  std::printf("Hash:     %s\n", hashOf(ranks.read()).c_str());
  std::printf("Time:     %.3f ms\n", timer.getTime());

  if (!(change <= options.tolerance)) {
    std::fflush(stdout);
    std::fprintf(stderr,
                 "pagerank: no convergence: the change is above %g after %zu steps. Raise "
                 "--max-steps or --tolerance, or lower --damping.%s\n",
                 options.tolerance, steps, options.save.empty() ? "" : " Nothing was saved.");
    return kNotConverged;
  }
  printTop(ranks.read(), options.top);
  if (!options.save.empty()) skepu::io::save(options.save, ranks);
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CommandLine line("pagerank", "Ranks the nodes of a graph. Entry (i, j) is a link from i to j.");
  line.file("graph", options.graph, "A square matrix; or else a graph of divisors");
  line.text("--array", options.array, "The matrix's name, in a .npz of several arrays");
  line.flag("--weighted", options.isWeighted, "Follow links in proportion to their values");
  line.number("--damping", options.damping, 0, 1, "The chance of following a link");
  line.number("--tolerance", options.tolerance, 0, 1, "Stop when a step's changes sum to this");
  line.count("--max-steps", options.mostSteps, 1, 1'000'000'000, "Give up after so many");
  line.count("--top", options.top, 0, 1'000'000'000, "List so many nodes, counted from 1");
  line.file("--save", options.save, "Write all ranks, as .npy, .npz, .mtx, .csv, .tsv or .txt");
  return line.run(argc, argv, [&] { return rankNodes(options); });
}
