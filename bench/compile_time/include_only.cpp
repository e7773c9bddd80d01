#include <skepu/skepu.hpp>

int main() {}
