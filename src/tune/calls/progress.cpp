#include "tune/calls/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace skepu::detail {

Progress::Progress() : isTerminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::show(std::string line) {
  if (!isTerminal_) return;
  // A line that wraps could not be rewritten.
  winsize window{};
  const bool hasWidth = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col != 0;
  line.resize(std::min<std::size_t>(line.size(), (hasWidth ? window.ws_col : 80) - 1));
  if (line == last_) return;
  std::fprintf(stderr, "\r%*s\r%s", static_cast<int>(last_.size()), "", line.c_str());
  last_ = std::move(line);
}

}  // namespace skepu::detail
