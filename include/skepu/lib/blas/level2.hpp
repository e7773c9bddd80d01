// The routines on a matrix and vectors, but for gemv. Vectors and precision are as in level 1.
// Matrices are stored by rows, and leading dimensions are ignored.
//
// A routine throws ShapeError, and changes nothing, if an operand does not fit its extents.
#pragma once

#include "skepu/lib/blas/rank_updates.hpp"
#include "skepu/lib/blas/triangles.hpp"
