// skepu::io, under the name that SkePU 3 programs include.
#pragma once

#include "skepu/lib/io.hpp"
