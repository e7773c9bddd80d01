#include "io/input_file.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <tuple>
#include <utility>

#include "io/long_arrays.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {

InputFile::InputFile(SharedRawFile raw) : raw_(std::move(raw)), size_(raw_->size()) {
  if (size_ < 2 || raw_->read(0, 2) != "\x1F\x8B") return;
  requireZlib("load", path());
  inflater_ = makeInflater(*raw_, 0, size_, true);
  // No read gets this far, so only the end of the data makes `remaining` 0.
  size_ = std::min(unpackLimit(size_), kHighestDeflateRatio * size_) + 1;
}

InputFile::InputFile(SharedRawFile raw, const ZipMember& member, std::string_view array)
    : raw_(std::move(raw)),
      member_(member),
      prefix_(concat("array ", quote(array), ": ")),
      size_(member.size) {
  if (member.isDeflated) inflater_ = makeInflater(*raw_, member.offset, member.packedSize, false);
}

void InputFile::checkUnpackLimit(std::size_t count, std::size_t size) const {
  if (isGzip() && count > (unpackLimit(raw_->size()) - position_) / size) {
    failAtByte(position_, "by its header, " + beyondUnpackLimit());
  }
}

std::size_t InputFile::readUpTo(void* to, std::size_t bytes) {
  const std::size_t wanted = std::min(bytes, remaining());
  if (wanted == 0) return 0;
  std::size_t got = wanted;
  if (inflater_) {
    got = inflater_->read(to, wanted);
  } else {
    raw_->read((member_ ? member_->offset : 0) + position_, to, wanted);
  }
  position_ += got;
  if (got < wanted) size_ = position_;
  if (member_) {
    crc_ = updateCrc(crc_, {static_cast<const char*>(to), got});
    if (remaining() == 0) checkMemberEnds();
  }
  return got;
}

void InputFile::checkMemberEnds() {
  char surplus = 0;
  if (position_ != member_->size || (inflater_ && inflater_->read(&surplus, 1) != 0)) {
    failAtByte(position_, concat("the archive is damaged: the array does not unpack to the ",
                                 counted(member_->size, "byte"), " that it claims"));
  }
  if (crc_ != member_->crc) failAtByte(position_, "the archive is damaged: the checksum is wrong");
}

std::string InputFile::readUpTo(std::size_t bytes) {
  std::string result(std::min(bytes, remaining()), '\0');
  result.resize(readUpTo(result.data(), result.size()));
  return result;
}

void InputFile::read(void* to, std::size_t bytes) {
  if (readUpTo(to, bytes) != bytes) failAtByte(position_, kEndsTooEarly);
}

void InputFile::skip(std::size_t bytes) {
  if (!inflater_ && !member_) {
    position_ += bytes;
    return;
  }
  std::array<char, 1 << 14> block{};
  for (std::size_t done = 0; done < bytes; done += block.size()) {
    read(block.data(), std::min(block.size(), bytes - done));
  }
}

std::span<char> InputFile::readRest() {
  constexpr std::size_t kFirstGuess = 1 << 20;
  std::size_t filled = 0;
  do {
    const std::size_t more =
        isGzip() ? std::min(remaining(), std::max(filled / 2, kFirstGuess)) : remaining();
    if (isGzip() && filled + more > halfOfMemory()) {
      failAtByte(position_, "it unpacks to about half of the machine's memory, which is the limit");
    }
    // A large block grows with no copy, so the text is never in memory twice.
    void* grown = std::realloc(rest_.get(), filled + more + 1);
    if (grown == nullptr) throw std::bad_alloc();
    std::ignore = rest_.release();
    rest_.reset(static_cast<char*>(grown));
    if (!isGzip()) adviseHugePages(grown, more);
    filled += readUpTo(rest_.get() + filled, more);
  } while (remaining() != 0);
  rest_.get()[filled] = '\n';
  return {rest_.get(), filled + 1};
}

void InputFile::failAtByte(std::size_t byte, const std::string& cause) const {
  fail(concat("byte ", byte, ": ", cause));
}

std::string_view mistakenKind(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
      {"\x1F\x8B", "it is compressed with gzip twice. Unpack it first"},
      {"BZh9", "it is compressed with bzip2. Unpack it first, or use gzip"},
      {"\xFD\x37zXZ", "it is compressed with xz. Unpack it first, or use gzip"},
      {"\x28\xB5\x2F\xFD", "it is compressed with zstd. Unpack it first, or use gzip"},
      {"PK\x03\x04", "it is a zip archive. If NumPy or SciPy saved it, give it the extension .npz"},
      {"\xFF\xFE", "it is UTF-16. Save it as plain text in UTF-8"},
      {"\xFE\xFF", "it is UTF-16. Save it as plain text in UTF-8"},
      {"\x80", "it is a pickle. Save the array with numpy.save"},
      {"\x93NUMPY", "it is a NumPy array. Give it the extension .npy"},
      {"%%MatrixMarket", "it is a Matrix Market file. Give it the extension .mtx"}};
  for (const auto& [mark, advice] : kKinds) {
    if (start.starts_with(mark)) return advice;
  }
  constexpr std::size_t kTarMark = 257;
  if (start.size() > kTarMark && start.substr(kTarMark - 1).starts_with({"\0ustar", 6})) {
    return "it is a tar archive. Unpack it first";
  }
  return {};
}

}  // namespace skepu::detail
