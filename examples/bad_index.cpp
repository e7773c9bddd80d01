// A program with a mistake, for doc/debugging.md. It is built twice: as bad_index, and with
// SKEPU_CHECKED as bad_index_checked.
#include <iostream>
#include <skepu/skepu.hpp>

SKEPU_FUNCTION unsigned previous(skepu::Index1D index) {
  return static_cast<unsigned>(index.i) - 1;  // The mistake: at step 0 this wraps round.
}

SKEPU_FUNCTION float valueAt(unsigned position, const skepu::Vec<float>& values) {
  return values(position);
}

int main() {
#ifndef SKEPU_CHECKED
  if (skepu::devices().empty() || skepu::devices().front().emulated) {
    std::cerr << "Without a GPU the mistake would only crash. Run bad_index_checked.\n";
    return 2;
  }
#endif
  const skepu::Vector<float> prices(1000, "prices", 2.5F);
  skepu::Vector<unsigned> positions(1000);
  skepu::Vector<float> shifted(1000);
  auto number = skepu::Map<0>(skepu::fn<previous>);
  auto gather = skepu::Map(skepu::fn<valueAt>).setLabel("gather");
  auto sum = skepu::Reduce(std::plus<float>());

  skepu::setLogSink([](skepu::LogLevel, std::string_view) {});  // The report says the same.
  if (!skepu::devices().empty()) skepu::setGlobalBackendSpec(skepu::BackendSpec("cuda"));
  try {
    number(positions);
    gather(shifted, positions, prices);
    std::cout << sum(shifted) << '\n';
  } catch (const skepu::DeviceError& error) {
    std::cerr << skepu::getErrorVerbose(error.device()) << '\n';
    return 1;
  } catch (const skepu::ShapeError& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
