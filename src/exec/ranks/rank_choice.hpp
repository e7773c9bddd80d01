// Choosing one back end for all ranks.
//
// Each rank has its own timings, so they could choose differently. The job would then wait for the
// rank that chose worst, and a call's results could come partly from GPUs. So rank 0 chooses for
// all. Telling the others costs a status exchange. A loop pays that only while the choice is
// changing.
#pragma once

#include "cluster/collective.hpp"
#include "exec/select/choose.hpp"

namespace skepu::detail {

/// As `chooseAndRun`, for this rank's partition of a call. `run` must end with `collective.agree`.
void chooseWithRanks(const Call& own, Form form, Collective& collective, RunChoice run);

}  // namespace skepu::detail
