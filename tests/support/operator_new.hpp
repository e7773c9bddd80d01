// For a test program that links operator_new.cpp, which replaces every `operator new`.
#pragma once

namespace support {

/// The program defines this. It is asked before each allocation, which fails if it says no.
bool mayAllocate() noexcept;

}  // namespace support
