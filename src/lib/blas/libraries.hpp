// The libraries that gemm loads when it first needs them, so that no program has to link them.
#pragma once

#include <dlfcn.h>

#include "skepu/lib/blas/gemm_version.hpp"

namespace skepu::blas::libraries {

// Each returns false, and changes nothing, if its library is missing or cannot take the call.

bool runCblas(const Gemm& gemm);
bool runCublas(const Gemm& gemm, const ForeignPlace& place);

/// Null if it cannot be loaded. It is never unloaded, and its names stay hidden from the program.
inline void* loadFile(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

/// Sets `function` to the one of that name in a loaded file, and tells whether there is one.
template <class Function>
bool findFunction(void* file, Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(file, name));
  return function != nullptr;
}

}  // namespace skepu::blas::libraries
