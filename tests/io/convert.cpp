// Loads a file and saves it again, for tests/project/test_files.py.
#include <complex>
#include <cstdint>
#include <iostream>
#include <map>
#include <skepu-lib/io.hpp>
#include <string>

template <class C>
void copy(const char* from, const char* to, const char* array) {
  skepu::io::save(to, skepu::io::load<C>(from, array));
}

int main(int argc, char** argv) {
  using namespace skepu;
  const std::map<std::string, void (*)(const char*, const char*, const char*)> containers = {
      {"vector:bool", copy<Vector<bool>>},
      {"vector:uint8", copy<Vector<std::uint8_t>>},
      {"vector:int16", copy<Vector<std::int16_t>>},
      {"vector:uint64", copy<Vector<std::uint64_t>>},
      {"vector:float32", copy<Vector<float>>},
      {"vector:float64", copy<Vector<double>>},
      {"vector:complex64", copy<Vector<std::complex<float>>>},
      {"matrix:float64", copy<Matrix<double>>},
      {"matrix:complex128", copy<Matrix<std::complex<double>>>},
      {"tensor3:float32", copy<Tensor3<float>>},
      {"tensor4:int64", copy<Tensor4<std::int64_t>>},
      {"sparse:float64", copy<SparseMatrix<double>>},
      {"sparse:complex128", copy<SparseMatrix<std::complex<double>>>}};
  if (argc < 4 || argc > 5 || !containers.contains(argv[1])) {
    std::cerr << "usage: convert_file <container>:<type> <from> <to> [array]\n";
    return 2;
  }
  try {
    containers.at(argv[1])(argv[2], argv[3], argc == 5 ? argv[4] : "");
  } catch (const IoError& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
