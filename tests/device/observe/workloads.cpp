#include "device/observe/workloads.hpp"

#include <functional>

#include "skepu/skepu.hpp"

namespace support {
namespace {

struct Increment {
  SKEPU_FUNCTION int operator()(int x) const { return x + 1; }
};

}  // namespace

void increment(const std::string& label, const skepu::BackendSpec& spec, skepu::Vector<int>& out,
               const skepu::Vector<int>& in) {
  skepu::Map(Increment{}).setLabel(label).setBackend(spec)(out, in);
}

int sum(const std::string& label, const skepu::BackendSpec& spec, const skepu::Vector<int>& in) {
  return skepu::Reduce(std::plus<int>()).setLabel(label).setBackend(spec)(in);
}

void callInside(const std::string& label, void (*step)()) {
  skepu::Vector<int> one(1);
  auto map = skepu::Map([step](int x) {
    step();
    return x;
  });
  map.setLabel(label).setBackend(skepu::Backend::Type::CPU)(one, one);
}

}  // namespace support
