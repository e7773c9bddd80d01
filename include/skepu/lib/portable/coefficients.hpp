// Written by scripts/derive_coefficients.py. Change that, and not this file.
#pragma once

#include <cstdint>

#include "skepu/lib/portable/arithmetic.hpp"

namespace skepu::detail::math {

/// The parts named Low and Lower are what rounding has left of the one before.
template <class Real>
struct Constants;

template <>
struct Constants<float> {
  static constexpr float kLn2 = 0x1.62e43p-1F, kLn2Low = -0x1.05c61p-29F;
  static constexpr float kLog2E = 0x1.715476p+0F, kLog2ELow = 0x1.4ae0cp-26F;
  static constexpr float kLog10E = 0x1.bcb7b2p-2F, kLog10ELow = -0x1.5b235ep-27F;
  static constexpr float kTwoThirds = 0x1.555556p-1F, kTwoThirdsLow = -0x1.555556p-26F;
  static constexpr float kTwoOverPi = 0x1.45f306p-1F;
  static constexpr float kHalfPi = 0x1.921fb6p+0F, kHalfPiLow = -0x1.777a5cp-25F,
                         kHalfPiLower = -0x1.ee59dap-50F;
};

template <>
struct Constants<double> {
  static constexpr double kLn2 = 0x1.62e42fefa39efp-1, kLn2Low = 0x1.abc9e3b39803fp-56;
  static constexpr double kLog2E = 0x1.71547652b82fep+0, kLog2ELow = 0x1.777d0ffda0d24p-56;
  static constexpr double kLog10E = 0x1.bcb7b1526e50ep-2, kLog10ELow = 0x1.95355baaafad3p-57;
  static constexpr double kTwoThirds = 0x1.5555555555555p-1, kTwoThirdsLow = 0x1.5555555555555p-55;
  static constexpr double kTwoOverPi = 0x1.45f306dc9c883p-1;
  static constexpr double kHalfPi = 0x1.921fb54442d18p+0, kHalfPiLow = 0x1.1a62633145c07p-54,
                          kHalfPiLower = -0x1.f1976b7ed8fbcp-110;
};

// exp(r) = 1 + r + r^2 P(r), with |r| <= 0.347.
// The relative errors are 2^-28.0 and 2^-57.5.
SKEPU_DETAIL_MATH float expTail(float x) {
  return polynomial(
      x, {0x1.fffffcp-2F, 0x1.55549cp-3F, 0x1.5558b6p-5F, 0x1.1233b8p-7F, 0x1.6a454ep-10F});
}
SKEPU_DETAIL_MATH double expTail(double x) {
  return polynomial(
      x, {0x1.0000000000008p-1, 0x1.5555555555529p-3, 0x1.55555555510ecp-5, 0x1.111111111cf0ep-7,
          0x1.6c16c1827a6p-10, 0x1.a01a0160b7922p-13, 0x1.a0199e3be2f46p-16, 0x1.71deb2fe9415dp-19,
          0x1.28a9e4b471ecep-22, 0x1.ae2b7c0839d8dp-26});
}

// log(1 + f) = f + f^2 P(f), with |f| <= 1/3.
// The relative errors are 2^-27.6 and 2^-59.2.
SKEPU_DETAIL_MATH float logTail(float x) {
  return polynomial(x, {-0x1p-1F, 0x1.5555p-2F, -0x1.ffff6ap-3F, 0x1.99d268p-3F, -0x1.55884ep-3F,
                        0x1.1eb8dep-3F, -0x1.f56284p-4F, 0x1.1ee68ap-3F, -0x1.03037ap-3F});
}
SKEPU_DETAIL_MATH double logTail(double x) {
  return polynomial(x, {-0x1p-1,
                        0x1.5555555555535p-2,
                        -0x1.fffffffffffc6p-3,
                        0x1.99999999a0692p-3,
                        -0x1.555555555b98ep-3,
                        0x1.249249209578ep-3,
                        -0x1.fffffff890b54p-4,
                        0x1.c71c74170788bp-4,
                        -0x1.99999bc614b75p-4,
                        0x1.745cb4d68af68p-4,
                        -0x1.5554f84295a5fp-4,
                        0x1.3b1dc83b5b629p-4,
                        -0x1.249bdd9137a8cp-4,
                        0x1.1068ce487b04cp-4,
                        -0x1.febf7f3e5f722p-5,
                        0x1.efc7525246cb7p-5,
                        -0x1.d460abb76d63cp-5,
                        0x1.55fd1dadf933ep-5,
                        -0x1.4450089a576c3p-5,
                        0x1.5c311a6bfffa6p-4,
                        -0x1.4cdd590a9863fp-4});
}

// 2 atanh(s) = s (2 + z (2/3 + z P(z))), with z = s^2 <= 0.0295.
// The relative errors are 2^-36.7 and 2^-73.2.
SKEPU_DETAIL_MATH float atanhTail(float x) {
  return polynomial(x, {0x1.999a04p-2F, 0x1.24511cp-2F, 0x1.dfdcf2p-3F});
}
SKEPU_DETAIL_MATH double atanhTail(double x) {
  return polynomial(
      x, {0x1.9999999999995p-2, 0x1.2492492493157p-2, 0x1.c71c71c562da7p-3, 0x1.745d183ecf8dcp-3,
          0x1.3b135fb7f4126p-3, 0x1.11211ebc97ff1p-3, 0x1.de240aae6feb7p-4, 0x1.eb88bb74a01f7p-4});
}

// sin(x) = x + x z P(z), with z = x^2 <= 0.795^2.
// The relative errors are 2^-27.8 and 2^-57.6.
SKEPU_DETAIL_MATH float sinTail(float x) {
  return polynomial(x, {-0x1.555544p-3F, 0x1.1106c2p-7F, -0x1.9919f4p-13F});
}
SKEPU_DETAIL_MATH double sinTail(double x) {
  return polynomial(x, {-0x1.5555555555546p-3, 0x1.111111110f426p-7, -0x1.a01a019b88575p-13,
                        0x1.71de35011f96fp-19, -0x1.ae5e0976720e2p-26, 0x1.5d7818d22395ep-33});
}

// cos(x) = 1 - z/2 + z^2 P(z), with z = x^2 <= 0.795^2.
// The relative errors are 2^-32.5 and 2^-63.5.
SKEPU_DETAIL_MATH float cosTail(float x) {
  return polynomial(x, {0x1.555548p-5F, -0x1.6c0b14p-10F, 0x1.99a024p-16F});
}
SKEPU_DETAIL_MATH double cosTail(double x) {
  return polynomial(x, {0x1.5555555555548p-5, -0x1.6c16c16c14a0dp-10, 0x1.a01a019bfffa9p-16,
                        -0x1.27e4f78dea9bcp-22, 0x1.1ee999ee296c7p-29, -0x1.8f8521382f534p-37});
}

// asin(x) = x + x z P(z), with z = x^2 <= 0.5^2.
// The relative errors are 2^-27.6 and 2^-55.8.
SKEPU_DETAIL_MATH float asinTail(float x) {
  return polynomial(
      x, {0x1.5555c8p-3F, 0x1.330246p-4F, 0x1.747212p-5F, 0x1.8caecep-6F, 0x1.58f46p-5F});
}
SKEPU_DETAIL_MATH double asinTail(double x) {
  return polynomial(
      x, {0x1.5555555555399p-3, 0x1.333333336d0c6p-4, 0x1.6db6db438bf1dp-5, 0x1.f1c72bdb3836fp-6,
          0x1.6e89fd4d337c6p-6, 0x1.1c6b575742861p-6, 0x1.c70876a6feda2p-7, 0x1.8e7ce740fc94ep-7,
          0x1.ae2946e15bc09p-8, 0x1.3e5cdb40af60fp-6, -0x1.075a90079030dp-6, 0x1.04975b2137fa3p-5});
}

// atan(x) = x + x z P(z), with z = x^2 <= 1^2.
// The relative errors are 2^-28.2 and 2^-57.3.
SKEPU_DETAIL_MATH float atanTail(float x) {
  return polynomial(
      x, {-0x1.55553ap-2F, 0x1.9991p-3F, -0x1.24177ap-3F, 0x1.c0317ep-4F, -0x1.5709bap-4F,
          0x1.d6de14p-5F, -0x1.f722e6p-6F, 0x1.5d871ap-7F, -0x1.c7dc84p-10F});
}
SKEPU_DETAIL_MATH double atanTail(double x) {
  return polynomial(x, {-0x1.555555555551dp-2,  0x1.9999999994b2ap-3,  -0x1.249249235b8ddp-3,
                        0x1.c71c7177f1d86p-4,   -0x1.745d112838a0ep-4, 0x1.3b1360a94707cp-4,
                        -0x1.110e21d2aa6f8p-4,  0x1.e1b97f3da4f64p-5,  -0x1.ae55096997cb9p-5,
                        0x1.82bb6365a8f4dp-5,   -0x1.5952abd1e9b9ep-5, 0x1.2b8aa9f506f5cp-5,
                        -0x1.e7f86ec5a95ebp-6,  0x1.65cb8622058a2p-6,  -0x1.c2ff51fdfd16cp-7,
                        0x1.d14dfd9d85a16p-8,   -0x1.73a83b984ef2fp-9, 0x1.aac07ebff3d86p-11,
                        -0x1.37417a0ff51ecp-13, 0x1.af3c2a9a965ccp-17});
}

// sinh(x) = x + x z P(z), with z = x^2 <= 1^2.
// The relative errors are 2^-31.4 and 2^-61.5.
SKEPU_DETAIL_MATH float sinhTail(float x) {
  return polynomial(x, {0x1.555556p-3F, 0x1.1110eap-7F, 0x1.a01c22p-13F, 0x1.76771ep-19F});
}
SKEPU_DETAIL_MATH double sinhTail(double x) {
  return polynomial(
      x, {0x1.5555555555556p-3, 0x1.111111111104p-7, 0x1.a01a01a0318d3p-13, 0x1.71de3a4056daap-19,
          0x1.ae646b4cd4e38p-26, 0x1.6118dfb2fe615p-33, 0x1.b52ea7510497dp-41});
}

// tanh(x) = x + x z P(z), with z = x^2 <= 0.625^2.
// The relative errors are 2^-27.7 and 2^-60.9.
SKEPU_DETAIL_MATH float tanhTail(float x) {
  return polynomial(
      x, {-0x1.555532p-2F, 0x1.1106fep-3F, -0x1.b8378p-5F, 0x1.52095ep-6F, -0x1.7567ecp-8F});
}
SKEPU_DETAIL_MATH double tanhTail(double x) {
  return polynomial(x, {-0x1.5555555555551p-2, 0x1.1111111110b6dp-3, -0x1.ba1ba1b9c7e24p-5,
                        0x1.664f486f0aaf6p-6, -0x1.226e32a0dbaecp-7, 0x1.d6d353db6185fp-9,
                        -0x1.7d9be96390a63p-10, 0x1.35094a460b815p-11, -0x1.f0fc26d263e3cp-13,
                        0x1.7fcf4a29d2f95p-14, -0x1.f9a3faa182235p-16, 0x1.9422bcda3882dp-18});
}

// erf(x) = x + x P(z), with z = x^2 <= 1.
// The relative errors are 2^-29.3 and 2^-56.0.
SKEPU_DETAIL_MATH float erfTail(float x) {
  return polynomial(x, {0x1.06eba8p-3F, -0x1.81273ep-2F, 0x1.ce2cfp-4F, -0x1.b7f858p-6F,
                        0x1.53ff92p-8F, -0x1.a3c95cp-11F, 0x1.48edeep-14F});
}
SKEPU_DETAIL_MATH double erfTail(double x) {
  return polynomial(x, {0x1.06eba8214db68p-3, -0x1.812746b0379b1p-2, 0x1.ce2f21a04082ep-4,
                        -0x1.b82ce311eba5fp-6, 0x1.565bccf79918cp-8, -0x1.c02db00a4932ep-11,
                        0x1.f9a2b66c1a28p-14, -0x1.f4ca130bd4b37p-17, 0x1.b97dc7cd14904p-20,
                        -0x1.5bfb9f8386962p-23, 0x1.d6d1129df1c7dp-27, -0x1.aadfed8c5cab7p-31});
}

// (1 + 2x) exp(x^2) erfc(x) = 1 + P(q), with q = (x - 3) / (x + 3) and 0 <= x <= 28.
// The relative errors are 2^-25.4 and 2^-56.5.
SKEPU_DETAIL_MATH float erfcTail(float x) {
  return polynomial(x, {0x1.03148cp-2F, -0x1.15c07p-3F, -0x1.85a43ap-5F, 0x1.09813ep-3F,
                        -0x1.e87908p-4F, 0x1.17eccap-4F, -0x1.86ad52p-6F, 0x1.3c72b8p-9F,
                        0x1.07f582p-9F, -0x1.370acp-11F, -0x1.6eef1ep-13F});
}
SKEPU_DETAIL_MATH double erfcTail(double x) {
  return polynomial(x, {0x1.03148b5f9261dp-2,   -0x1.15c084bb9e8eep-3,  -0x1.85a15c58aa75p-5,
                        0x1.098366a5b4461p-3,   -0x1.e88b803a46a3fp-4,  0x1.17ca2877fc23fp-4,
                        -0x1.8574c40cb403ap-6,  0x1.4b884e2be3d57p-9,   0x1.ef1bddefe7557p-10,
                        -0x1.98db4d5ef8b49p-11, -0x1.b912bce8306f5p-14, 0x1.0659de1c9e849p-13,
                        0x1.4c383944cb382p-18,  -0x1.51308d5cf3674p-16, -0x1.89fd54d5b7d63p-21,
                        0x1.d12ddcfcbfd8ap-19,  0x1.829f61e8537f1p-22,  -0x1.4505438a4c28ep-21,
                        -0x1.33e5f150e0d83p-23, 0x1.816ac2fc4b6e5p-24,  0x1.5d1a4b435ed7cp-25,
                        -0x1.92ddcb6515ff5p-28, -0x1.b298e23b14fep-28,  -0x1.154cbc2022e77p-30});
}

/// 64 bits of 2/pi. Word 0 is the integer part, and word 1 begins the fraction.
SKEPU_FUNCTION inline std::uint64_t wordOfTwoOverPi(int index) {
  static const std::uint64_t kWords[] = {0x0,
                                         0xa2f9836e4e441529,
                                         0xfc2757d1f534ddc0,
                                         0xdb6295993c439041,
                                         0xfe5163abdebbc561,
                                         0xb7246e3a424dd2e0,
                                         0x6492eea09d1921c,
                                         0xfe1deb1cb129a73e,
                                         0xe88235f52ebb4484,
                                         0xe99c7026b45f7e41,
                                         0x3991d639835339f4,
                                         0x9c845f8bbdf9283b,
                                         0x1ff897ffde05980f,
                                         0xef2f118b5a0a6d1f,
                                         0x6d367ecf27cb09b7,
                                         0x4f463f669e5fea2d,
                                         0x7527bac7ebe5f17b,
                                         0x3d0739f78a5292ea,
                                         0x6bfb5fb11f8d5d08,
                                         0x56033046fc7b6bab};
  return kWords[index];
}

}  // namespace skepu::detail::math
