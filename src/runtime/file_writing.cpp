// Saving a file so that no failure loses the old one.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <ostream>
#include <random>
#include <streambuf>
#include <system_error>
#include <vector>

#include "runtime/descriptors.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToSave(const std::string& path, int error, const char* fix = "") {
  throwFileError("save", path, std::generic_category().message(error) + fix);
}

/// Buffers a stream's output to a descriptor, and keeps the cause of the first failure.
class DescriptorBuffer : public std::streambuf {
 public:
  explicit DescriptorBuffer(const Descriptor& file) : file_(file), block_(1 << 16) { restart(); }

  int error() const { return error_; }

 protected:
  int sync() override {
    put({pbase(), pptr()});
    restart();
    return error_ == 0 ? 0 : -1;
  }

  int_type overflow(int_type next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    if (count < std::ssize(block_)) return std::streambuf::xsputn(bytes, count);
    sync();
    put({bytes, bytes + count});
    return error_ == 0 ? count : 0;
  }

 private:
  void restart() { setp(block_.data(), block_.data() + block_.size()); }

  void put(std::string_view bytes) {
    if (error_ == 0 && !file_.write(bytes)) error_ = errno;
  }

  const Descriptor& file_;
  std::vector<char> block_;
  int error_ = 0;
};

void writeTo(const Descriptor& file, const std::string& path,
             FunctionRef<void(std::ostream&)> write) {
  DescriptorBuffer buffer(file);
  std::ostream os(&buffer);
  os.imbue(std::locale::classic());
  write(os);
  if (!os.flush()) failToSave(path, buffer.error() != 0 ? buffer.error() : EIO);
}

/// The status of the file that a save would replace, if there is one. Throws if that must stay.
std::optional<struct stat> checkReplaceable(const std::string& path) {
  struct stat old = {};
  if (stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT || !fs::path(path).has_filename()) failToSave(path, errno);
    return std::nullopt;
  }
  // Renaming asks only for permission on the folder.
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    failToSave(path, errno, ". Make the file writable, or choose another name");
  }
  if (isOpenOn(STDOUT_FILENO, path) || isOpenOn(STDERR_FILENO, path)) {
    throwFileError("save", path,
                   "the program's own output goes to this file, and would be lost. Choose another "
                   "name, or /dev/stdout to add to that output");
  }
  return old;
}

/// The name is random, since processes in different containers or on different nodes may share a
/// folder and have the same process id.
std::string draftName() {
  std::random_device random;
  return concat(".skepu-", std::hex, random(), '-', random(), '-', random());
}

/// A temporary file beside the one at `path`. It is removed unless `replaceTarget` succeeds.
class Draft {
 public:
  explicit Draft(const std::string& path)
      : path_(path),
        old_(checkReplaceable(path)),
        target_(followLinks(path).file),
        name_(target_.parent_path() / draftName()),
        // The old file may be private, so its successor is too until it has the same permissions.
        file_(open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old_ ? 0600 : 0666)) {
    if (file_.isOpen()) return;
    failToSave(path, errno,
               errno == EACCES ? ". A save makes a new file, so the folder must be writable" : "");
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  const fs::path& name() const { return name_; }
  const Descriptor& file() const { return file_; }

  void replaceTarget() {
    if (old_) takeOwnerAndPermissions(*old_);
    // Without the sync, a power cut could leave the new name on a file that lacks its data.
    if (!file_.sync() || !file_.close() || rename(name_.c_str(), target_.c_str()) != 0) {
      failToSave(path_, errno);
    }
    name_.clear();
    // This makes the renaming last. If it fails, a power cut still leaves one of the files whole.
    const fs::path folder = target_.parent_path() / ".";
    Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).sync();
  }

 private:
  /// As far as the process may: only root can give a file away, and some file systems have no
  /// modes.
  void takeOwnerAndPermissions(const struct stat& old) const {
    for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
      if (fchown(file_.number(), owner, old.st_gid) == 0) break;
    }
    fchmod(file_.number(), old.st_mode & ALLPERMS);
  }

  const std::string& path_;
  std::optional<struct stat> old_;
  fs::path target_, name_;
  Descriptor file_;
};

/// Does not open the file, since closing a pipe again would end its reader's input.
void checkCanWriteInPlace(const std::string& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) failToSave(path, EISDIR);
  if (const std::optional<int> own = followLinks(path).ownDescriptor) {
    const int flags = fcntl(*own, F_GETFL);
    if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return;
    throwFileError("save", path, concat("descriptor ", *own, " is not open for writing"));
  }
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) failToSave(path, errno);
}

}  // namespace

bool isWrittenInPlace(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  return (fs::exists(status) && !fs::is_regular_file(status)) || followLinks(path).isDescriptor;
}

std::string fileSavedBy(const std::string& path) {
  std::error_code error;
  const fs::path file = fs::weakly_canonical(fs::absolute(followLinks(path).file, error), error);
  if (error) failToSave(path, error.value());
  return file;
}

void checkCanWrite(const std::string& path) {
  if (isWrittenInPlace(path)) return checkCanWriteInPlace(path);
  const Draft draft(path);
  if (!draft.file().write("\n")) failToSave(path, errno);
}

void replaceFile(const std::string& path, FunctionRef<void(const std::string&)> write) {
  Draft draft(path);
  write(draft.name());
  draft.replaceTarget();
}

void writeFile(const std::string& path, FunctionRef<void(std::ostream&)> write) {
  if (!isWrittenInPlace(path)) {
    Draft draft(path);
    writeTo(draft.file(), path, write);
    return draft.replaceTarget();
  }
  checkCanWriteInPlace(path);
  Descriptor file(openInPlace(path));
  if (!file.isOpen()) failToSave(path, errno);
  writeTo(file, path, write);
  if (!file.close()) failToSave(path, errno);
}

}  // namespace skepu::detail
