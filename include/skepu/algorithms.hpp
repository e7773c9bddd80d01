// All of <skepu/skepu.hpp>, and Filter, Sort, Histogram and ReduceByKey. Those have headers of
// their own, so that a program which does without them compiles no slower.
#pragma once

#include "skepu/skeletons/filter.hpp"
#include "skepu/skeletons/histogram.hpp"
#include "skepu/skeletons/reduce_by_key.hpp"
#include "skepu/skeletons/sort.hpp"
#include "skepu/skepu.hpp"
