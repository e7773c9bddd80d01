// The part of <skepu/portable.hpp> that stands in for <cmath>.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/lib/portable/functions.hpp"

SKEPU_DETAIL_RESTORE_MACROS
