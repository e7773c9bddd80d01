// A floating-point sum whose bits do not depend on the order of its terms.
//
// The binary places of all numbers are cut into fixed *bins* of 32. A term is split exactly into an
// integer *digit* for each bin, and the digits of a bin are added as integers. A sum keeps the bin
// of its largest term and the one or two below. Which digits are dropped thus depends only on the
// largest term, and not on when it came. The idea is Demmel and Nguyen's, "Parallel reproducible
// summation" (2015); here it needs no floating-point arithmetic, and so no rounding mode.
#pragma once

#include <cstdint>

#include "skepu/core/floats.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

/// A sum of floats or doubles. It keeps at least 32 binary places from the largest float term down,
/// or 64 for doubles, and has space for 2^32 - 1 terms. All zero bytes are the sum of nothing.
template <class Real>
struct BinnedSum {
  static constexpr unsigned kBins = sizeof(Real) / 4 + 1;

  /// A term's highest bin, and its digits from there down. No digit's magnitude exceeds 2^31.
  struct Term {
    unsigned top;
    std::int64_t digits[kBins];
  };

  /// The sums of the bins from `top` down, each as its low and its high half. The odd number of
  /// words spreads neighbouring sums over the banks of a GPU's shared memory.
  std::uint32_t halves[kBins][2];
  unsigned top;

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE static Term termOf(Real x) {
    const Parts parts(x);
    Term term{topOf(x), {}};
    if (!parts.isFinite()) {  // The top two bins count the infinities. A NaN is one of each sign.
      term.digits[0] = parts.isNan() || !parts.isNegative;
      term.digits[1] = parts.isNan() || parts.isNegative;
      return term;
    }
    // The digits are signed, so that dropping the lower ones rounds to nearest.
    const std::uint64_t aligned = std::uint64_t{parts.significand} << (kWidth - kPrecision);
    const unsigned shift = (parts.exponent + kOffset) % 32;
    auto digit = static_cast<std::int32_t>(aligned << shift);
    std::uint64_t rest = (aligned >> (32 - shift)) + (digit < 0);
    for (unsigned bin = kBins - 1; bin > 0; --bin) {
      term.digits[bin] = digit;
      if (bin == 1) break;
      digit = static_cast<std::int32_t>(rest);
      rest = (rest >> 32) + (digit < 0);
    }
    term.digits[0] = static_cast<std::int64_t>(rest);
    for (std::int64_t& any : term.digits) any = parts.isNegative ? -any : any;
    return term;
  }

  /// Adding -0 changes no sum, so it has the top of nothing.
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE static unsigned topOf(Real x) {
    const Parts parts(x);
    if (__builtin_bit_cast(Bits, x) == FloatBits<Real>::kSign) return 0;
    return parts.isFinite() ? (parts.exponent + kOffset) / 32 : kNotFinite;
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE std::int64_t sumOf(unsigned bin) const {
    std::int64_t sum;
    __builtin_memcpy(&sum, halves[bin], sizeof(sum));
    return sum;
  }

  /// False if a bin has overflowed. The digits may have any size.
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE bool add(const Term& term) {
    if (__builtin_expect(term.top == top, 1)) return addBelow(0, term);
    if (term.top > top) raiseTo(term.top);
    return addBelow(top - term.top, term);
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE bool add(const BinnedSum& other) {
    Term term{other.top, {}};
    for (unsigned bin = 0; bin < kBins; ++bin) term.digits[bin] = other.sumOf(bin);
    return add(term);
  }

  /// `old` plus this sum, rounded once, to nearest.
  SKEPU_FUNCTION Real addedTo(Real old) const {
    if (top == 0) return old;
    const Parts parts(old);
    if (top == kNotFinite || !parts.isFinite()) {
      const Term term = termOf(parts.isFinite() ? Real(0) : old);
      const bool isPlus = term.digits[0] != 0 || (top == kNotFinite && sumOf(0) != 0);
      const bool isMinus = term.digits[1] != 0 || (top == kNotFinite && sumOf(1) != 0);
      const Bits which = isPlus && isMinus ? kHiddenBit / 2 : isMinus ? FloatBits<Real>::kSign : 0;
      return __builtin_bit_cast(Real, static_cast<Bits>(FloatBits<Real>::kInfinity | which));
    }
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    // These GPUs have quick doubles, which nearly always bound a float's sum tightly enough. Small
    // numbers are left out, since a conversion may flush them to zero.
    if constexpr (sizeof(Real) == 4) {
      const double unit = __hiloint2double((lowestPlace() - 150 + 1023) << 20, 0);
      const auto below = static_cast<float>(__fma_rd(
          __fma_rd(__ll2double_rd(sumOf(0)), 0x1p32, __ll2double_rd(sumOf(1))), unit, old));
      const auto above = static_cast<float>(__fma_ru(
          __fma_ru(__ll2double_ru(sumOf(0)), 0x1p32, __ll2double_ru(sumOf(1))), unit, old));
      if (below == above && Parts(below).exponent > 1 &&
          (parts.exponent > 1 || parts.significand == 0))
        return below;
    }
#endif
    return rounded(value() +
                   Wide{parts.significand, static_cast<int>(parts.exponent), parts.isNegative});
  }

 private:
  using Bits = typename FloatBits<Real>::Bits;
  __extension__ using Bits128 = unsigned __int128;

  static constexpr int kWidth = 8 * sizeof(Real), kPrecision = sizeof(Real) == 4 ? 24 : 53;
  static constexpr Bits kHiddenBit = Bits{1} << (kPrecision - 1);
  static constexpr unsigned kMostExponent = FloatBits<Real>::kInfinity / kHiddenBit;
  /// With this, all numbers from 2^-16 up to 2^16 have the same top, and none has top 0.
  static constexpr unsigned kOffset = 49;
  /// So far above any other top that it drops all finite terms.
  static constexpr unsigned kNotFinite = 255;

  /// The fields of a number, with those of a subnormal one scaled as the smallest normal one's.
  struct Parts {
    SKEPU_FUNCTION SKEPU_DETAIL_INLINE explicit Parts(Real x) {
      const Bits magnitude = FloatBits<Real>::magnitudeOf(x);
      exponent = larger(static_cast<unsigned>(magnitude / kHiddenBit), 1U);
      significand = magnitude - (exponent - 1) * kHiddenBit;
      isNegative = __builtin_bit_cast(Bits, x) != magnitude;
    }
    SKEPU_FUNCTION bool isFinite() const { return exponent != kMostExponent; }
    SKEPU_FUNCTION bool isNan() const { return !isFinite() && significand != kHiddenBit; }

    Bits significand;
    unsigned exponent;
    bool isNegative;
  };

  /// A number with a significand of 128 bits, and an exponent that counts as that of Parts does.
  struct Wide {
    Bits128 significand;
    int exponent;
    bool isNegative;

    /// With the leading one at bit 126, which leaves space for a carry.
    SKEPU_FUNCTION Wide normalised() const {
      if (significand == 0) return {0, -(1 << 20), false};
      const auto high = static_cast<std::uint64_t>(significand >> 64);
      const int zeros = high != 0 ? __builtin_clzll(high)
                                  : 64 + __builtin_clzll(static_cast<std::uint64_t>(significand));
      return {zeros == 0 ? lowered(1) : significand << (zeros - 1), exponent - zeros + 1,
              isNegative};
    }

    /// Shifts right. The last bit says whether a one was lost, which is all that rounding needs.
    SKEPU_FUNCTION Bits128 lowered(int places) const {
      if (places >= 128) return significand != 0;
      return significand >> places | (significand >> places << places != significand);
    }

    SKEPU_FUNCTION Wide operator+(const Wide& other) const {
      const Wide a = normalised(), b = other.normalised();
      const bool isFirst =
          a.exponent != b.exponent ? a.exponent > b.exponent : a.significand > b.significand;
      const Wide large = isFirst ? a : b, small = isFirst ? b : a;
      const Bits128 addend = small.lowered(large.exponent - small.exponent);
      return {large.significand + (a.isNegative == b.isNegative ? addend : -addend), large.exponent,
              large.isNegative};
    }
  };

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void setSum(unsigned bin, std::int64_t sum) {
    __builtin_memcpy(halves[bin], &sum, sizeof(sum));
  }

  /// Adds a term whose top is `lower` bins below this sum's.
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE bool addBelow(unsigned lower, const Term& term) {
    std::int64_t overflows = 0;
    for (unsigned bin = 0; bin < kBins; ++bin) {
      std::int64_t digit = 0;  // Chosen with no branch, and with no index that only a run knows.
      for (unsigned own = 0; own <= bin; ++own)
        digit = lower == bin - own ? term.digits[own] : digit;
      const std::int64_t before = sumOf(bin);
      const auto after = static_cast<std::int64_t>(static_cast<std::uint64_t>(before) + digit);
      overflows |= (before ^ after) & (digit ^ after);
      setSum(bin, after);
    }
    return overflows >= 0;
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE void raiseTo(unsigned higher) {
    for (unsigned bin = kBins; bin-- > 0;) {
      std::int64_t kept = 0;
      for (unsigned old = 0; old < bin; ++old) kept = higher - top == bin - old ? sumOf(old) : kept;
      setSum(bin, kept);
    }
    top = higher;
  }

  /// The exponent of the lowest bin's unit, which counts as that of Parts does.
  SKEPU_FUNCTION int lowestPlace() const {
    return static_cast<int>(32 * top - kOffset) - (kWidth - kPrecision);
  }

  SKEPU_FUNCTION Wide value() const {
    __extension__ __int128 carried =
        0;  // It ends as the whole sum's floor, in units of the top bin.
    Bits128 sum = 0;
    for (unsigned bin = kBins; bin-- > 0;) carried = (carried >> 32) + sumOf(bin);
    for (unsigned bin = 0; bin < kBins; ++bin) sum = (sum << 32) + static_cast<Bits128>(sumOf(bin));
    return {carried < 0 ? -sum : sum, lowestPlace(), carried < 0};
  }

  SKEPU_FUNCTION static Real rounded(const Wide& exact) {
    const Wide wide = exact.normalised();
    const int exponent = larger(wide.exponent + 127 - kPrecision, 1);
    // The significand, and two more bits to round it by.
    const auto kept = static_cast<std::uint64_t>(wide.lowered(exponent - wide.exponent - 2));
    const std::uint64_t significand = (kept + 1 + (kept >> 2 & 1)) >> 2;
    // A carry out of the significand raises the exponent, perhaps to that of infinity.
    const auto magnitude =
        static_cast<Bits>(exponent >= static_cast<int>(kMostExponent)
                              ? FloatBits<Real>::kInfinity
                              : static_cast<Bits>(exponent - 1) * kHiddenBit + significand);
    return __builtin_bit_cast(
        Real, static_cast<Bits>(magnitude | (wide.isNegative ? FloatBits<Real>::kSign : 0)));
  }
};

}  // namespace skepu::detail
