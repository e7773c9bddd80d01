// The SIGSEGV handler that fetches a container's data when the program touches a protected page.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace skepu::detail {

class BufferState;

/// Registers the pages of a buffer into which the program has pointers, so that a fault there finds
/// the buffer. Call `removePages` before freeing them.
void enterPages(std::span<const std::byte> pages, BufferState& owner);
void removePages(const std::byte* first) noexcept;
/// The buffer whose registered pages hold `address`, or null.
BufferState* ownerOfPage(const void* address);

/// Called before any page is protected. It installs the handler, unless that is the present one.
/// Faults that are not the library's go to whatever handler was there before.
void catchPageFaults() noexcept;

/// Logs `message` and aborts, where an exception could not reach the program.
[[noreturn]] void stopProgram(std::string_view message) noexcept;

}  // namespace skepu::detail
