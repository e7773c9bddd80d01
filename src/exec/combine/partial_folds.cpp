#include "exec/combine/partial_folds.hpp"

namespace skepu::detail {
namespace {

PartialFolds::Subtree subtreeIn(const std::byte* record) {
  PartialFolds::Subtree tree{};
  std::memcpy(&tree, record, sizeof(tree));
  return tree;
}

}  // namespace

std::size_t PartialFolds::mergeWithSiblings(std::span<const std::byte> list, Subtree& tree,
                                            const void* value) const {
  const std::size_t size = combiner_.valueSize;
  std::memcpy(merged(), value, size);
  for (; !list.empty(); list = list.first(list.size() - bytesPerSubtree())) {
    const std::byte* record = list.last(bytesPerSubtree()).data();
    const Subtree last = subtreeIn(record);
    const bool isLeftChild = (last.begin & last.length) == 0;
    if (!isLeftChild || (tree.length != last.length && tree.begin + tree.length != iterations_))
      break;
    std::memcpy(scratch(), record + sizeof(Subtree), size);
    combiner_.combine(scratch(), merged());
    std::memcpy(merged(), scratch(), size);
    tree = {last.begin, last.length + tree.length};
  }
  return list.size();
}

void PartialFolds::forEach(std::span<const std::byte> list,
                           FunctionRef<void(Subtree, void*)> visit) const {
  for (; !list.empty(); list = list.subspan(bytesPerSubtree())) {
    std::memcpy(scratch(), list.data() + sizeof(Subtree), combiner_.valueSize);
    visit(subtreeIn(list.data()), scratch());
  }
}

}  // namespace skepu::detail
