// skepu::filter, under the name that SkePU 3 programs include.
#pragma once

#include "skepu/lib/filter.hpp"
