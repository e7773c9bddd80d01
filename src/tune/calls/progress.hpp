// The progress line that is shown while tuning.
#pragma once

#include <string>

namespace skepu::detail {

/// One line on `stderr` that is rewritten in place, and wiped at the end. Shows nothing unless
/// `stderr` is a terminal.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { show(""); }

  bool isShown() const { return isTerminal_; }
  void show(std::string line);

 private:
  bool isTerminal_;
  std::string last_;
};

}  // namespace skepu::detail
