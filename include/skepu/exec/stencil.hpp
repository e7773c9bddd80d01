// Laying out and running a call whose steps read regions or pools of one input.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/stencil.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

/// What the setters of a MapOverlap or a MapPool have said.
struct StencilSettings {
  bool isPool;
  int rank;  ///< Of the region or the pool.
  int reach[4] = {1, 1, 1, 1};
  int stride[4] = {1, 1, 1, 1};
  Edge edge = Edge::Duplicate;
  Overlap overlap = Overlap::RowWise;
  UpdateMode update = UpdateMode::Normal;

  /// An extent of the input that suits an output of `out` > 0 on this axis.
  std::size_t inputFor(int axis, std::size_t out) const;
};

/// Stores the `count` values of a setter at `to`, or its one value for all four axes. Throws
/// ShapeError, and stores none, for a value below `least` or beyond an `int`.
void setForAxes(const Settings& settings, const char* setter, int least, const long long* values,
                std::size_t count, int* to);

class StencilCall {
 public:
  /// Checks and completes `call`, whose operands are `outputs` outputs, the input, and the proxies.
  StencilCall(Call& call, std::size_t outputs, const StencilSettings& settings);
  StencilCall(const StencilCall&) = delete;
  StencilCall& operator=(const StencilCall&) = delete;
  ~StencilCall() = default;

  using Compute = FunctionRef<void(const Share&, const Stencil&)>;
  /// As `execute`, once for each colour.
  void execute(Compute compute) const;

 private:
  const Call& call_;
  std::size_t input_;  // Its position among the operands.
  UpdateMode update_;
  Stencil shape_{};
  Halo halo_{};
};

}  // namespace skepu::detail
