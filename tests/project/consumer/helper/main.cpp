#include <iostream>

int sumOfOnes(int count);

int main() {
#ifdef __CUDACC__
  std::cout << "nvcc " << sumOfOnes(100) << '\n';
#else
  std::cout << "host " << sumOfOnes(100) << '\n';
#endif
}
