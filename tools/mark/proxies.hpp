// Finding the proxies that a function takes by value and never writes.
#pragma once

#include <cstddef>

#include "cursor.hpp"

namespace mark {

/// Whether the parameter is such a one. Any use that is not understood counts as a write.
bool isUnwrittenProxy(const Cursor& function, std::size_t parameter);

}  // namespace mark
