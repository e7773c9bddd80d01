#include "both.hpp"

void doubleAndReport(skepu::Vector<int>& values, const skepu::BackendSpec& backend) {
  skepu::Map(SKEPU_LAMBDA((int a) { return 2 * a; })).setBackend(backend)(values, values);
  report(values, backend);
}
