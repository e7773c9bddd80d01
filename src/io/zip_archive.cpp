// The records are those of PKWARE's APPNOTE.TXT, with the Zip64 forms for sizes beyond 32 bits.
#include "io/zip_archive.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <utility>

#include "io/numbers.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kDirectoryEnd = "PK\5\6";
constexpr std::string_view kDirectoryEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr std::size_t kLocalHeaderSize = 30, kEntrySize = 46, kEndSize = 22, kEnd64Size = 56,
                      kLocatorSize = 20;
constexpr std::size_t kStored = 0, kDeflated = 8;
constexpr std::size_t kZip64Tag = 1;
/// In a field of 32 bits, this says that the value is in a Zip64 record.
constexpr std::size_t kSeeZip64 = UINT32_MAX;
constexpr std::string_view kArraySuffix = ".npy";

/// A little-endian number.
std::size_t fieldOf(std::string_view record, std::size_t offset, std::size_t bytes) {
  std::size_t value = 0;
  while (bytes-- != 0) value = value << 8 | static_cast<std::uint8_t>(record[offset + bytes]);
  return value;
}

std::string readRecord(const RawFile& raw, std::size_t offset, std::string_view mark,
                       std::size_t size) {
  std::string record = raw.read(offset, size);
  if (!record.starts_with(mark)) raw.failAtByte(offset, "the archive is damaged: no record starts");
  return record;
}

/// The offsets at which the directory begins and ends.
std::pair<std::size_t, std::size_t> findDirectory(const RawFile& raw) {
  // The last record may be followed by a comment.
  const std::size_t tailStart = raw.size() - std::min(raw.size(), kEndSize + UINT16_MAX);
  const std::string tail = raw.read(tailStart, raw.size() - tailStart);
  const std::size_t found =
      tail.size() < kEndSize ? tail.npos : tail.rfind(kDirectoryEnd, tail.size() - kEndSize);
  if (found == tail.npos) {
    const std::string start = raw.read(0, std::min(raw.size(), kTellingBytes));
    if (start.starts_with(kLocalHeader)) raw.failAtByte(raw.size(), kEndsTooEarly);
    const std::string_view kind = mistakenKind(start);
    raw.failAtByte(
        0, kind.empty() ? "it is no zip archive. Save it with numpy.savez" : std::string(kind));
  }
  const std::size_t end = tailStart + found;
  if (end >= kLocatorSize) {
    if (const std::string locator = raw.read(end - kLocatorSize, kLocatorSize);
        locator.starts_with(kEnd64Locator)) {
      const std::size_t end64 = fieldOf(locator, 8, 8);
      return {fieldOf(readRecord(raw, end64, kDirectoryEnd64, kEnd64Size), 48, 8), end64};
    }
  }
  return {fieldOf(tail, found + 16, 4), end};
}

/// Replaces each field that did not fit 32 bits by its value from an entry's extra data.
void widenFields(std::string_view extra, ZipMember& member) {
  while (extra.size() >= 4) {
    std::string_view data = extra.substr(4, fieldOf(extra, 2, 2));
    const bool isZip64 = fieldOf(extra, 0, 2) == kZip64Tag;
    extra.remove_prefix(4 + data.size());
    for (std::size_t* field : {&member.size, &member.packedSize, &member.offset}) {
      if (!isZip64 || *field != kSeeZip64 || data.size() < 8) continue;
      *field = fieldOf(data, 0, 8);
      data.remove_prefix(8);
    }
  }
}

/// Little-endian numbers, each given with its number of bytes.
std::string zipFields(std::initializer_list<std::pair<std::size_t, int>> fields) {
  std::string bytes;
  for (const auto& [value, size] : fields) {
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
  }
  return bytes;
}

}  // namespace

ZipArchive::ZipArchive(SharedRawFile raw)
    : raw_(std::move(raw)), mayUnpack_(unpackLimit(raw_->size())) {
  requireZlib("load", raw_->path());
  if (InputFile outer(raw_); outer.isGzip()) {
    const std::span<char> bytes = outer.readRest();
    raw_ = std::make_shared<RawFile>(raw_->path(), std::string(bytes.data(), bytes.size() - 1));
  }
  readDirectory();
  if (entries_.empty()) {
    raw_->fail(
        "the archive holds no NumPy array. Unpack it first, or if it is a spreadsheet, save it as "
        ".csv");
  }
}

void ZipArchive::readDirectory() {
  for (auto [at, end] = findDirectory(*raw_); at < end;) {
    const std::string record = readRecord(*raw_, at, kDirectoryEntry, kEntrySize);
    std::string name = raw_->read(at + kEntrySize, fieldOf(record, 28, 2));
    const std::string extra = raw_->read(at + kEntrySize + name.size(), fieldOf(record, 30, 2));
    at += kEntrySize + name.size() + extra.size() + fieldOf(record, 32, 2);
    if (!name.ends_with(kArraySuffix)) continue;
    name.resize(name.size() - kArraySuffix.size());

    Entry& entry = entries_[name];
    entry.flags = fieldOf(record, 8, 2);
    entry.method = fieldOf(record, 10, 2);
    entry.member = {.offset = fieldOf(record, 42, 4),
                    .packedSize = fieldOf(record, 20, 4),
                    .size = fieldOf(record, 24, 4),
                    .crc = static_cast<std::uint32_t>(fieldOf(record, 16, 4)),
                    .isDeflated = entry.method == kDeflated};
    widenFields(extra, entry.member);
  }
}

std::string ZipArchive::names() const {
  constexpr std::size_t kMostListed = 10;
  std::string list;
  std::size_t listed = 0;
  for (const auto& [name, entry] : entries_) {
    if (listed++ == kMostListed)
      return concat(list, " and ", entries_.size() - kMostListed, " more");
    list += (list.empty() ? "" : ", ") + quoteWord(name);
  }
  return list;
}

InputFile ZipArchive::open(const std::string& array) {
  if (array.empty() && entries_.size() > 1) {
    raw_->fail(concat("the archive holds the arrays ", names(), ". Name the one to load"));
  }
  const auto found = array.empty() ? entries_.begin() : entries_.find(array);
  if (found == entries_.end()) {
    raw_->fail(concat("the archive holds no array ", quoteWord(array), ", but only ", names()));
  }
  const Entry& entry = found->second;
  const auto refuse = [&](const std::string& cause) {
    raw_->fail(concat("array ", quoteWord(found->first), ": ", cause));
  };
  if ((entry.flags & 1) != 0) refuse("it is encrypted. Unpack the archive first");
  if (entry.method != kStored && entry.method != kDeflated) {
    refuse("it is compressed by another method than deflate. Save it with numpy.savez_compressed");
  }

  ZipMember member = entry.member;
  const std::string header = readRecord(*raw_, member.offset, kLocalHeader, kLocalHeaderSize);
  member.offset += kLocalHeaderSize + fieldOf(header, 26, 2) + fieldOf(header, 28, 2);
  if (member.isDeflated) {
    if (member.size > mayUnpack_) refuse(beyondUnpackLimit());
    mayUnpack_ -= member.size;
  }
  if (member.offset > raw_->size() || member.packedSize > raw_->size() - member.offset ||
      member.size > member.packedSize * (member.isDeflated ? kHighestDeflateRatio : 1)) {
    refuse("the archive is damaged: it cannot hold the size that it claims");
  }
  return {raw_, member, found->first};
}

// Every size and offset is written in its Zip64 form, so that large files take no other path.
void writeZip(std::ostream& os, std::span<const ArrayToZip> arrays) {
  constexpr std::size_t kVersion = 45;       // 4.5 introduced Zip64.
  constexpr std::size_t kDate = 1 << 5 | 1;  // 1 January 1980, so that equal data saves alike.
  std::string directory;
  std::size_t offset = 0;
  for (const ArrayToZip& array : arrays) {
    const std::string name = concat(array.name, kArraySuffix);
    const std::size_t size = array.header.size() + array.elements.size();
    const std::uint32_t crc = updateCrc(updateCrc(0, array.header), array.elements);
    // The version needed, flags, method, time, date, checksum, both sizes and the name's length.
    const std::string shared =
        zipFields({{kVersion, 2}, {0, 2}, {kStored, 2}, {0, 2}, {kDate, 2}}) +
        zipFields({{crc, 4}, {kSeeZip64, 4}, {kSeeZip64, 4}, {name.size(), 2}});
    const std::string sizes = zipFields({{size, 8}, {size, 8}});
    const std::string local = concat(kLocalHeader, shared, zipFields({{20, 2}}), name,
                                     zipFields({{kZip64Tag, 2}, {16, 2}}), sizes);
    os << local << array.header << array.elements;
    // The lengths of the extra data and the comment, the disk, two attributes and the offset.
    directory += concat(kDirectoryEntry, zipFields({{kVersion, 2}}), shared,
                        zipFields({{28, 2}, {0, 2}, {0, 2}, {0, 2}, {0, 4}, {kSeeZip64, 4}}), name,
                        zipFields({{kZip64Tag, 2}, {24, 2}}), sizes, zipFields({{offset, 8}}));
    offset += local.size() + size;
  }
  const std::size_t count = arrays.size();
  os << directory << kDirectoryEnd64
     << zipFields({{kEnd64Size - 12, 8}, {kVersion, 2}, {kVersion, 2}, {0, 4}, {0, 4}})
     << zipFields({{count, 8}, {count, 8}, {directory.size(), 8}, {offset, 8}});
  os << kEnd64Locator << zipFields({{0, 4}, {offset + directory.size(), 8}, {1, 4}});
  os << kDirectoryEnd
     << zipFields({{0, 4}, {count, 2}, {count, 2}, {directory.size(), 4}, {kSeeZip64, 4}, {0, 2}});
}

}  // namespace skepu::detail
