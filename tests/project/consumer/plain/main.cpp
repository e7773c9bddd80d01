#include <timer_linux.h>

#include <skepu>

int main() { std::cout << skepu::Reduce(std::plus<int>())(skepu::Vector<int>(100, 1)) << '\n'; }
