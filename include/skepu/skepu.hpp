// Containers, skeletons, back ends, errors and the timer.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/containers/external.hpp"
#include "skepu/containers/future.hpp"
#include "skepu/containers/matrix.hpp"
#include "skepu/containers/sparse_matrix.hpp"
#include "skepu/containers/tensor.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/device/timer.hpp"
#include "skepu/runtime/backend.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/error_info.hpp"
#include "skepu/runtime/log.hpp"
#include "skepu/runtime/printf.hpp"
#include "skepu/runtime/prng.hpp"
#include "skepu/skeletons/call.hpp"
#include "skepu/skeletons/composition.hpp"
#include "skepu/skeletons/foreign.hpp"
#include "skepu/skeletons/map.hpp"
#include "skepu/skeletons/map_overlap.hpp"
#include "skepu/skeletons/map_pairs.hpp"
#include "skepu/skeletons/map_pairs_reduce.hpp"
#include "skepu/skeletons/map_pool.hpp"
#include "skepu/skeletons/map_reduce.hpp"
#include "skepu/skeletons/reduce.hpp"
#include "skepu/skeletons/scan.hpp"

#ifdef __CUDACC__
#include "skepu/device/cuda_check.hpp"
#endif

SKEPU_DETAIL_RESTORE_MACROS
