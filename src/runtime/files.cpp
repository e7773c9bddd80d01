#include "skepu/runtime/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "runtime/seat.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

namespace fs = std::filesystem;

std::string lastSystemError() {
  return errno != 0 ? std::generic_category().message(errno) : "input/output error";
}

void writeTo(const fs::path& file, const std::string& path,
             FunctionRef<void(std::ostream&)> write) {
  errno = 0;
  std::ofstream os(file, std::ios::binary);
  if (!os) throwFileError("save", path, lastSystemError());
  os.imbue(std::locale::classic());
  write(os);
  os.close();
  if (!os) throwFileError("save", path, lastSystemError());
}

/// The file that `path` leads to, even if it does not exist yet.
fs::path behindLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path file = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const fs::path next = fs::read_symlink(file, error);
    if (error) return file;
    file = file.parent_path() / next;
  }
  throwFileError("save", path, std::generic_category().message(ELOOP));
}

bool isAt(const std::string& path, int descriptor) {
  struct stat named {
  }, open{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &open) == 0 &&
         named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

}  // namespace

void throwFileError(const char* action, const std::string& path, const std::string& cause) {
  throw IoError(concat("skepu: cannot ", action, ' ', quote(path), ": ", cause, '.'));
}

bool isPipeOrDevice(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  return fs::exists(status) && !fs::is_regular_file(status);
}

void replaceFile(const std::string& path, FunctionRef<void(const std::string&)> write) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  static constinit std::atomic<unsigned> serial = 0;
  const fs::path target = behindLinks(path);
  const fs::path draft =
      target.parent_path() / concat(".skepu-", seat().rank, '-', getpid(), '-', serial++);
  try {
    write(draft);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
    if (error) throwFileError("save", path, error.message());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

void writeTextFile(const std::string& path, FunctionRef<void(std::ostream&)> write) {
  if (isPipeOrDevice(path)) return writeTo(path, path, write);
  replaceFile(path, [&](const std::string& draft) { writeTo(draft, path, write); });
}

std::string readTextFile(const std::string& path, std::size_t mostBytes) {
  errno = 0;
  std::ifstream is(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (is.read(block.data(), block.size()) || is.gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(is.gcount()));
    if (text.size() > mostBytes) {
      throwFileError("load", path,
                     concat("it is larger than the limit of ", byteSize(mostBytes),
                            ". Check that it is the right file"));
    }
  }
  if (!is.eof()) throwFileError("load", path, lastSystemError());
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throwFileError(
        "load", path,
        concat("byte ", zero, ": it is binary or UTF-16. Save it as plain text in UTF-8"));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

FileLock::FileLock(const std::string& path) {
  // The last holder may have replaced the file, and a lock on the old one keeps nobody out.
  while (descriptor_ < 0 || !isAt(path, descriptor_)) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throwFileError("save", path, lastSystemError());
    while (flock(descriptor_, LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      const std::string cause = lastSystemError();
      close(descriptor_);
      throwFileError("save", path,
                     concat("it cannot be locked (", cause, "). Choose another file system"));
    }
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace skepu::detail
