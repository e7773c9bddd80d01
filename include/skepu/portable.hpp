// skepu::portable: in a function that may run on a GPU, write `portable::` where you would write
// `std::`. The results then have the same bits on every back end.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/lib/portable/algorithms.hpp"
#include "skepu/lib/portable/array.hpp"
#include "skepu/lib/portable/complex.hpp"
#include "skepu/lib/portable/functions.hpp"
#include "skepu/lib/portable/limits.hpp"
#include "skepu/lib/portable/pair.hpp"

SKEPU_DETAIL_RESTORE_MACROS
