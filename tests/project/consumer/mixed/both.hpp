// Both compilers see this, and instantiate the same skeleton over the same types.
#pragma once

#include <functional>
#include <iostream>
#include <skepu/skepu.hpp>

void doubleAndReport(skepu::Vector<int>& values, const skepu::BackendSpec& backend);

static void report(const skepu::Vector<int>& values, const skepu::BackendSpec& backend) {
  auto sum = skepu::Reduce(std::plus<int>());
  const int total = sum.setBackend(backend)(values);
  std::cout << total << " on " << sum.lastBackend().getType() << ", sizes " << sizeof(values) << ' '
            << sizeof(skepu::Matrix<int>) << ' ' << sizeof(values.begin()) << ' ' << sizeof(backend)
            << ' ' << sizeof(sum) << '\n';
}
