// What the cost of compiling with g++ is measured against.
#include <iostream>
#include <vector>

int main() {}
