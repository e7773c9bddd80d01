// A .npy file of which each rank reads or writes its own partition.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "cluster/collective.hpp"
#include "io/input_file.hpp"
#include "io/npy_convert.hpp"
#include "io/npy_header.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/descriptors.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/containers/file_formats.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

/// The elements that `rank` reads: its partition in a Map over the array. In Fortran's order no
/// partition is contiguous in the file, so rank 0 reads everything.
Interval partToRead(const NpyHeader& header, std::size_t rank) {
  const std::size_t ranks = rankInfo().ranks;
  if (header.count == 0 || (header.isFortranOrder && header.shape.size() > 1)) {
    return {0, rank == 0 ? header.count : 0};
  }
  const std::size_t row =
      header.count / header.shape.back() >= 16 * ranks ? header.shape.back() : 1;
  return {row * evenCut(header.count / row, rank, ranks),
          row * evenCut(header.count / row, rank + 1, ranks)};
}

/// The file that will replace `path`, while all ranks write into it.
///
/// The parts of two ranks may share a page. An NFS client writes back a whole page, with stale
/// bytes of the other part, if it has read that page. It writes only the changed bytes of a file
/// that is open for writing alone and has a lock on a range.
class SharedDraft {
 public:
  SharedDraft(const std::string& path, const std::string& draft)
      : path_(path), file_(open(draft.c_str(), O_WRONLY | O_CLOEXEC)) {
    check(file_.isOpen(), ". The folder must be one that all ranks share");
  }

  /// `bytes` is not 0.
  void write(std::size_t position, const void* data, std::size_t bytes) {
    struct flock range = {};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(position);
    range.l_len = static_cast<off_t>(bytes);
    // No two ranks want the same bytes, so this fails only on a file system without locks, as
    // Lustre may be. The save must work there too. Closing the file releases the locks.
    fcntl(file_.number(), F_SETLK, &range);
    check(lseek(file_.number(), range.l_start, SEEK_SET) >= 0 &&
          file_.write({static_cast<const char*>(data), bytes}));
  }

  /// Each node must flush its own cache before rank 0 renames the file.
  void close() { check(file_.sync() && file_.close()); }

 private:
  void check(bool succeeded, const char* fix = "") const {
    if (!succeeded) throwFileError("save", path_, std::generic_category().message(errno) + fix);
  }

  const std::string& path_;
  Descriptor file_;
};

/// It has its full length first, or a network file system might pad one rank's part over the next.
void sizeDraft(const std::string& path, const std::string& draft, std::size_t bytes) {
  std::error_code error;
  std::filesystem::resize_file(draft, bytes, error);
  if (error) throwFileError("save", path, error.message());
}

/// Each rank writes what it is the home of, and rank 0 also what has no home.
void writeOwnElements(SharedDraft& draft, std::size_t start, const Copies& copies) {
  const Directory& directory = copies.directory();
  IntervalSet own;
  own.add(copies.all());
  for (std::size_t rank = 1; rank < rankInfo().ranks; ++rank) {
    for (const Interval part : directory.homeOf(rank).parts()) own.remove(part);
  }
  if (rankInfo().rank != 0) own = directory.homeOf(rankInfo().rank);

  const std::size_t blockLength = divideUp(4 << 20, copies.elementSize());
  std::vector<std::byte> block;
  for (const Interval part : own.parts()) {
    copies.checkNotLost(part);
    for (std::size_t first = part.begin; first < part.end; first += blockLength) {
      const Interval run{first, std::min(first + blockLength, part.end)};
      block.resize(copies.bytes(run));
      copies.readInto(block.data(), run);
      draft.write(start + copies.bytes({0, first}), block.data(), block.size());
    }
  }
}

}  // namespace

void readNpyOverRanks(const std::string& path, NumberType type, std::size_t rank, MakeDense make,
                      const Buffer& made) {
  constexpr const char* kWhat = "the loading of a .npy file";
  NpyHeader header;
  runOnEveryRank(kWhat, [&] {
    InputFile file(path);
    header = readNpyHeader(file, rank);
    const Interval own = partToRead(header, rankInfo().rank);
    if (own.size() == header.count) return readNpyArray(file, header, type, make(header.shape));
    auto* values = static_cast<std::byte*>(make(header.shape));
    readNpyElements(file, header, type, values + own.begin * type.size(), own.begin, own.size());
  });
  Digest shape;
  for (const std::size_t extent : header.shape) shape.add(extent);
  const auto describe = [&] {
    return concat("the loading of ", quote(path), ", with ", counted(header.count, "element"));
  };
  Collective(describe, shape.add(path, header.isFortranOrder)).agree();
  if (header.count == 0) return;
  BufferState::of(made).lockFor({0, header.count})->markWrittenByRanks([&](std::size_t reader) {
    return partToRead(header, reader);
  });
}

void writeNpyOverRanks(const std::string& path, NumberType type, Extents extents,
                       const Buffer& elements) {
  const auto describe = [&] { return "the saving of " + quote(path); };
  const bool isSharedOut = elements.header()->isSharedOut();
  Collective collective(
      describe,
      Digest().add(path, elements.size(),
                   isSharedOut ? BufferState::of(elements).inspect()->directory().digest() : 0));
  const bool isSequential = hasGzipName(path) || isWrittenInPlace(path);
  Bytes staysWhole(rankInfo().rank == 0 && (!isSharedOut || isSequential) ? 1 : 0);
  collective.agree(staysWhole, kConcatenate);
  if (!staysWhole.empty()) {
    return elements.readOnFirstRank("the saving of a .npy file", [&](const void* values) {
      writeNpy(path, {type, extents, values});
    });
  }

  const auto fillDraft = [&](const std::string& onFirstRank) {
    const std::string header = npyHeaderOf(type, extents);
    if (rankInfo().rank == 0)
      sizeDraft(path, onFirstRank, header.size() + elements.size() * type.size());
    Bytes name = bytesOfText(onFirstRank);
    collective.agree(name, kConcatenate);
    SharedDraft draft(path, textOfBytes(name));
    if (rankInfo().rank == 0) draft.write(0, header.data(), header.size());
    writeOwnElements(draft, header.size(), BufferState::of(elements).inspect().copies);
    draft.close();
    collective.agree();
  };
  collective.run([&] {
    rankInfo().rank == 0 ? replaceFile(path, fillDraft) : fillDraft("");
    collective.agree();
  });
}

}  // namespace skepu::detail
