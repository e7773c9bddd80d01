#include "skepu/lib/blas/gemm_version.hpp"

#include <atomic>
#include <cstdlib>
#include <ostream>
#include <string>

#include "lib/blas/libraries.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::blas {
namespace {

constexpr auto kNoChoiceYet = static_cast<GemmChoice>(-1);
constinit std::atomic<GemmChoice> theGemmChoice = kNoChoiceYet;

GemmChoice choiceOfEnvironment() {
  const char* value = std::getenv("SKEPU_GEMM");
  const std::string word = detail::normalised(value != nullptr ? value : "");
  if (word == "skeleton") return GemmChoice::Skeleton;
  if (value == nullptr || word.empty() || word == "library") return GemmChoice::Library;
  throw BackendError("skepu::blas::gemm: SKEPU_GEMM is " + detail::quote(value) +
                     ". Set it to library or skeleton, or unset it.");
}

}  // namespace

void setGemmChoice(GemmChoice choice) { theGemmChoice = choice; }

GemmChoice gemmChoice() {
  GemmChoice choice = theGemmChoice;
  if (choice == kNoChoiceYet) theGemmChoice.compare_exchange_strong(choice, choiceOfEnvironment());
  return theGemmChoice;
}

std::ostream& operator<<(std::ostream& os, GemmVersion version) {
  return os << (version == GemmVersion::CuBlas  ? "cuBLAS"
                : version == GemmVersion::CBlas ? "CBLAS"
                                                : "skeleton");
}

GemmVersion libraries::run([[maybe_unused]] const ForeignPlace& place, const Gemm& gemm) {
#ifdef SKEPU_CUDA
  if (place.isGpu()) return runCublas(gemm, place) ? GemmVersion::CuBlas : GemmVersion::Skeleton;
#endif
  return runCblas(gemm) ? GemmVersion::CBlas : GemmVersion::Skeleton;
}

}  // namespace skepu::blas
