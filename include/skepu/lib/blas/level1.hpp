// The routines on vectors. Each uses exactly `n` elements, which lie an increment apart; with a
// negative one, the last of them is at position 0. Arithmetic has the precision of the widest
// container, to which scalars are converted.
//
// A routine throws ShapeError, and changes nothing, if a vector is too short or an increment is 0.
#pragma once

#include "skepu/lib/blas/folds.hpp"
#include "skepu/lib/blas/rotations.hpp"
#include "skepu/lib/blas/updates.hpp"
