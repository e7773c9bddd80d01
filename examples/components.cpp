// The connected components of a graph, given as a matrix in a file. A stored entry (i, j) joins i
// and j, whatever its direction. Each node ends with the least node of its component as its label.
//
// The method is FastSV: Y. Zhang, A. Azad and Z. Hu, SIAM Conference on Parallel Processing, 2020.
// The nodes form trees, and each round hooks trees on lesser ones and halves their depth.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <skepu-lib/io.hpp>
#include <skepu-lib/util.hpp>
#include <skepu/algorithms.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "hash.hpp"

namespace {

using Node = std::int64_t;
using Nodes = skepu::Vector<Node>;
using Graph = skepu::SparseMatrix<double>;

/// Joins each number below `nodes` to 7 times itself, modulo `nodes`.
Graph sevenfoldGraph(std::size_t nodes) {
  std::vector<std::size_t> from(nodes), to(nodes);
  for (std::size_t node = 0; node < nodes; ++node) {
    from[node] = node;
    to[node] = 7 * node % nodes;
  }
  return Graph::from_coo(nodes, nodes, from, to, std::vector<double>(nodes, 1));
}

SKEPU_FUNCTION Node ownIndex(skepu::Index1D at) { return static_cast<Node>(at.i); }
SKEPU_FUNCTION Node parentOf(Node node, const skepu::Vec<Node>& parents) { return parents(node); }

/// Offers each end of a link, and its parent, the other end's grandparent.
SKEPU_FUNCTION void hook(skepu::Target<Node> next, Node a, Node b,
                         const skepu::Vec<Node>& parents) {
  const Node ofA = parents(parents(a)), ofB = parents(parents(b));
  if (ofA == ofB) return;
  const Node higher = ofA < ofB ? b : a, offer = ofA < ofB ? ofA : ofB;
  next.put(higher, offer);
  next.put(parents(higher), offer);
}

SKEPU_FUNCTION Node isRoot(skepu::Index1D at, Node label) { return label == ownIndex(at) ? 1 : 0; }

ExitStatus findComponents(const std::string& path, const std::string& array,
                          const std::string& save) {
  checkSavePath(save);
  const std::string name = path.empty() ? "each number below 100000 and its sevenfold" : path;
  const Graph graph = path.empty() ? sevenfoldGraph(100'000) : skepu::io::load<Graph>(path, array);
  const std::size_t n = graph.total_rows();
  checkGraph(name, n, graph.total_cols());
  std::vector<Node> rows;
  for (std::size_t row = 0; row < n; ++row)
    rows.resize(graph.get_row_pointers()[row + 1], static_cast<Node>(row));
  const Nodes from(rows), to(graph.get_col_indices(), graph.get_col_indices() + rows.size());

  auto jump = skepu::Map(skepu::fn<parentOf>);
  auto hookAll = skepu::Scatter(skepu::fn<hook>, skepu::fn<skepu::util::min<Node>>);
  auto findChange = skepu::Find(std::not_equal_to<Node>());
  Nodes labels(n), next(n);
  skepu::Map(skepu::fn<ownIndex>)(next);
  int rounds = 0;
  do {
    labels.swap(next);
    jump(next, labels, labels);
    hookAll(next, from, to, labels);
    ++rounds;
  } while (findChange(next, labels));

  Nodes sizes(n);
  skepu::Histogram(skepu::fn<skepu::util::identity<Node>>)(sizes, labels);
  const Node components = skepu::MapReduce(skepu::fn<isRoot>, std::plus<Node>())(labels);
  std::printf("Graph:      %s, %zu nodes, %zu links\n", name.c_str(), n, from.size());
  std::printf("Back end:   %s\n", describe(hookAll.lastBackend()).c_str());
  std::printf("Rounds:     %d\n", rounds);
  std::printf("Components: %jd\n", std::intmax_t{components});
  std::printf("Largest:    %jd nodes\n", std::intmax_t{skepu::minMax(sizes).max});
  std::printf("Hash:       %s\n", hashOf(labels.read()).c_str());
  if (!save.empty()) skepu::io::save(save, labels);
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  std::string graph, array, save;
  CommandLine line("components", "Finds the connected components of a graph.");
  line.file("graph", graph, "A square matrix; or else a graph of multiples");
  line.text("--array", array, "The matrix's name, in a .npz of several arrays");
  line.file("--save", save, "Write each node's label, counted from 0, as .npy, .csv or .txt");
  return line.run(argc, argv, [&] { return findComponents(graph, array, save); });
}
