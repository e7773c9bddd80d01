// All of <skepu/skepu.hpp>, and the skeletons for irregular work. Those have headers of their own,
// so that a program which does without them compiles no slower.
#pragma once

#include "skepu/lib/statistics.hpp"
#include "skepu/skeletons/filter.hpp"
#include "skepu/skeletons/find.hpp"
#include "skepu/skeletons/for_each.hpp"
#include "skepu/skeletons/histogram.hpp"
#include "skepu/skeletons/reduce_by_key.hpp"
#include "skepu/skeletons/scan_by_key.hpp"
#include "skepu/skeletons/scatter.hpp"
#include "skepu/skeletons/sort.hpp"
#include "skepu/skeletons/top_k.hpp"
#include "skepu/skeletons/unique.hpp"
#include "skepu/skepu.hpp"
