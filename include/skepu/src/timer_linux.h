// The timer, under a name that SkePU programs include.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/device/timer.hpp"

SKEPU_DETAIL_RESTORE_MACROS
