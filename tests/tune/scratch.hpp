#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace support {

/// A file in a folder of its own, which goes with this object.
class ScratchFile {
 public:
  ScratchFile() {
    folder_ = testing::TempDir() + "skepu-XXXXXX";
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::filesystem::remove_all(folder_); }

  const std::string& folder() const { return folder_; }
  std::string path() const { return folder_ + "/Plans é.json"; }

  void write(const std::string& text) const { std::ofstream(path(), std::ios::binary) << text; }
  std::string text() const { return textOf(path()); }

  static std::string textOf(const std::string& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }

 private:
  std::string folder_;
};

}  // namespace support
