// What a CUDA error code says by itself.
#pragma once

#include <string>
#include <string_view>

#include "skepu/runtime/error_info.hpp"

namespace skepu::detail {

/// Whether CUDA is still usable after an error, and whether the code identifies the cause.
enum class Severity {
  Passing,     ///< One call failed, for a reason that is not the hardware's.
  Fatal,       ///< CUDA is unusable, and the code names the cause.
  FatalVague,  ///< CUDA is unusable, and a fault of the hardware can give the same code.
};

/// The classification of an error code, and the advice for it.
struct CodeMeaning {
  ErrorType type;
  Suspect suspect;
  Severity severity;
  std::string_view fix;  ///< A sentence.
};

/// Also for a code that is newer than this library.
CodeMeaning meaningOf(int code) noexcept;

/// One or two sentences for the end of an exception's message.
std::string adviceFor(int code);

}  // namespace skepu::detail
