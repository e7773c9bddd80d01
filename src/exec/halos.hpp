// A stencil's halos, on their way between devices while those compute their interiors.
#pragma once

#include <optional>

#include "exec/split.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/peer_copies.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

class Halos {
 public:
  /// The window in which a part has the stencil's input. The caller keeps it until the end.
  using WindowOf = FunctionRef<const Window&(std::size_t part)>;

  /// For a call whose parts are all resident on devices. Starts the copies, and returns true, if
  /// each part lacks only what its neighbours own of `input`, and has enough to do meanwhile.
  bool start(const Call& call, const Parts& parts, const Operand& input, const Copies& copies,
             WindowOf windowOf);

  /// Null unless copies have been started and not ended.
  const Operand* input() const { return copies_ ? input_ : nullptr; }
  /// The steps of `part` that read no halo.
  Part interiorOf(const Part& part) const;

  /// Whatever the devices queue after this finds the halos in place.
  void end(const Parts& parts, WindowOf windowOf);
  /// The same for a call that goes no further. The halos then count as missing.
  void abandon() { copies_.reset(); }

 private:
  Interval ownedBy(const Part& part) const;
  template <class Visit>
  void forEachMissing(const Parts& parts, const Copies& copies, const Visit& visit) const;

  const Operand* input_ = nullptr;
  std::optional<PeerCopies> copies_;
};

}  // namespace skepu::detail
