// skepu::randomize, under the name that SkePU 3 programs include.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/lib/randomize.hpp"

SKEPU_DETAIL_RESTORE_MACROS
