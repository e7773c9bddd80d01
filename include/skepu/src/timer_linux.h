// The timer, under a name that SkePU programs include.
#pragma once

#include "skepu/device/timer.hpp"
