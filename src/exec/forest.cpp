#include "exec/forest.hpp"

#include <cstring>

namespace skepu::detail {
namespace {

Forest::Subtree subtreeIn(const std::byte* record) {
  Forest::Subtree tree{};
  std::memcpy(&tree, record, sizeof(tree));
  return tree;
}

}  // namespace

void Forest::add(Bytes& trees, Subtree tree, const void* value) const {
  const std::size_t size = combiner_.valueSize;
  std::byte* left = room_.data();
  std::byte* right = left + size;
  std::memmove(right, value, size);
  for (; !trees.empty(); trees.resize(trees.size() - recordSize())) {
    const std::byte* record = trees.data() + trees.size() - recordSize();
    const Subtree last = subtreeIn(record);
    const bool isLeftChild = (last.begin & last.length) == 0;
    if (!isLeftChild || (tree.length != last.length && tree.begin + tree.length != steps_)) break;
    std::memcpy(left, record + sizeof(Subtree), size);
    combiner_.combine(left, right);
    std::memcpy(right, left, size);
    tree = {last.begin, last.length + tree.length};
  }
  kConcatenate(trees, std::as_bytes(std::span(&tree, 1)));
  kConcatenate(trees, {right, size});
}

void Forest::forEach(std::span<const std::byte> trees,
                     FunctionRef<void(Subtree, void*)> visit) const {
  for (; !trees.empty(); trees = trees.subspan(recordSize())) {
    std::memcpy(room_.data(), trees.data() + sizeof(Subtree), combiner_.valueSize);
    visit(subtreeIn(trees.data()), room_.data());
  }
}

void Forest::operator()(Bytes& left, std::span<const std::byte> right) const {
  forEach(right, [&](Subtree tree, const void* value) { add(left, tree, value); });
}

}  // namespace skepu::detail
