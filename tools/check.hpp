// Comparing a result with plain code in double precision. Each function says what is wrong, or
// gives an empty string.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "skepu/containers/vector.hpp"

namespace tool {

using ValueAt = std::function<double(std::size_t)>;

/// Checks all elements if the call had few `inputs`, and otherwise samples that include both ends.
std::string faultOfElements(const skepu::Vector<float>& result, std::size_t inputs,
                            const ValueAt& expected);

/// Checks a sum of `count` terms, which must repeat as the noise does.
std::string faultOfSum(float result, std::size_t count, const ValueAt& term);

}  // namespace tool
