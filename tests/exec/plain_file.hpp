// The templates of file_options_test.cpp again, from a file that defines none of its macros.
#pragma once

#include "skepu/skepu.hpp"

namespace support {

void negateInPlainFile(const skepu::BackendSpec& spec, skepu::Vector<int>& v);
skepu::BackendSpec specOfPlainFile();

}  // namespace support
