#include "io/compression.hpp"

#ifdef SKEPU_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <locale>
#include <new>
#include <ostream>
#include <streambuf>
#include <vector>

#include "runtime/text.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

// Measured data compresses 2 to 10 times, and a constant array about 1000 times.
constexpr std::size_t kAlwaysUnpacked = std::size_t{256} << 20;
constexpr std::size_t kUnpackRatio = 100;

}  // namespace

std::size_t unpackLimit(std::size_t packedBytes) {
  return std::max(kAlwaysUnpacked, kUnpackRatio * packedBytes);
}

std::string beyondUnpackLimit() {
  return concat("it unpacks to more than the limit, which is ", byteSize(kAlwaysUnpacked), " or ",
                kUnpackRatio,
                " times the compressed size, whichever is more. If you trust the file, unpack it "
                "first, or save it without compression");
}

bool hasGzipName(const std::string& path) { return normalised(path).ends_with(".gz"); }

#ifdef SKEPU_ZLIB

namespace {

constexpr std::size_t kZlibBlock = 1 << 18;
constexpr int kGzipWindow = 16 + MAX_WBITS;  // Adding 16 asks zlib for gzip's header and checksum.

class ZlibInflater final : public Inflater {
 public:
  ZlibInflater(const RawFile& file, std::size_t offset, std::size_t bytes, bool isGzip)
      : file_(file),
        next_(offset),
        end_(offset + bytes),
        isGzip_(isGzip),
        input_(std::min(bytes, kZlibBlock)) {
    if (inflateInit2(&stream_, isGzip ? kGzipWindow : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ZlibInflater(const ZlibInflater&) = delete;
  ZlibInflater& operator=(const ZlibInflater&) = delete;
  ~ZlibInflater() override { inflateEnd(&stream_); }

  std::size_t read(void* to, std::size_t bytes) override {
    std::size_t done = 0;
    while (done < bytes && !hasEnded_) {
      done += unpackSome(static_cast<Bytef*>(to) + done, std::min(bytes - done, kZlibBlock));
    }
    return done;
  }

 private:
  std::size_t unpackSome(Bytef* to, std::size_t most) {
    if (stream_.avail_in == 0) {
      stream_.next_in = input_.data();
      stream_.avail_in = static_cast<uInt>(std::min(input_.size(), end_ - next_));
      file_.read(next_, input_.data(), stream_.avail_in);
      next_ += stream_.avail_in;
    }
    stream_.next_out = to;
    stream_.avail_out = static_cast<uInt>(most);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    const std::size_t position = next_ - stream_.avail_in;
    if (status == Z_STREAM_END) {
      hasEnded_ = !isGzip_ || position == end_;
      inflateReset(&stream_);
    } else if (status == Z_MEM_ERROR) {
      throw std::bad_alloc();
    } else if (status != Z_OK) {
      file_.failAtByte(position,
                       concat("the ", isGzip_ ? "gzip" : "compressed", " data ",
                              stream_.msg == nullptr ? "ends too early. The file may have been cut"
                                                     : concat("is damaged: ", stream_.msg)));
    }
    const std::size_t made = most - stream_.avail_out;
    unpacked_ += made;
    if (isGzip_ && unpacked_ > unpackLimit(position)) {
      file_.failAtByte(position, beyondUnpackLimit());
    }
    return made;
  }

  const RawFile& file_;
  std::size_t next_, end_;
  bool isGzip_;
  bool hasEnded_ = false;
  std::size_t unpacked_ = 0;
  std::vector<Bytef> input_;
  z_stream stream_{};
};

/// Compresses a stream's output into another stream.
class GzipBuffer final : public std::streambuf {
 public:
  explicit GzipBuffer(std::ostream& os) : os_(os), input_(kZlibBlock), output_(kZlibBlock) {
    constexpr int kDefaultMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, kDefaultMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    setp(input_.data(), input_.data() + input_.size());
  }
  GzipBuffer(const GzipBuffer&) = delete;
  GzipBuffer& operator=(const GzipBuffer&) = delete;
  ~GzipBuffer() override { deflateEnd(&stream_); }

  void finish() { packInput(Z_FINISH); }

 protected:
  int_type overflow(int_type next) override {
    packInput(Z_SYNC_FLUSH);
    // A saved file must load again, but a constant array would exceed `unpackLimit`. So it is
    // padded with empty deflate blocks, which may follow a flush.
    constexpr std::string_view kEmptyBlock("\0\0\0\xFF\xFF", 5);
    while ((stream_.total_out + padding_) * (kUnpackRatio / 2) < stream_.total_in) {
      os_ << kEmptyBlock;
      padding_ += kEmptyBlock.size();
    }
    if (!os_) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

 private:
  void packInput(int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(pbase());
    stream_.avail_in = static_cast<uInt>(pptr() - pbase());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
      stream_.avail_out = static_cast<uInt>(output_.size());
      deflate(&stream_, flush);
      os_.write(output_.data(), std::ssize(output_) - stream_.avail_out);
    } while (stream_.avail_out == 0);
    setp(input_.data(), input_.data() + input_.size());
  }

  std::ostream& os_;
  std::vector<char> input_, output_;
  std::size_t padding_ = 0;
  z_stream stream_{};
};

void writeGzip(std::ostream& os, FunctionRef<void(std::ostream&)> write) {
  GzipBuffer buffer(os);
  std::ostream unpacked(&buffer);
  unpacked.imbue(std::locale::classic());
  write(unpacked);
  buffer.finish();
}

}  // namespace

void requireZlib(const char* /*action*/, const std::string& /*path*/) {}

std::unique_ptr<Inflater> makeInflater(const RawFile& file, std::size_t offset, std::size_t bytes,
                                       bool isGzip) {
  return std::make_unique<ZlibInflater>(file, offset, bytes, isGzip);
}

std::uint32_t updateCrc(std::uint32_t crc, std::string_view bytes) {
  if (bytes.empty()) return crc;  // For a null pointer, zlib would start again.
  return static_cast<std::uint32_t>(
      crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

#else

void requireZlib(const char* action, const std::string& path) {
  throwFileError(action, path,
                 "gzip and .npz files need zlib, and skepu was built without it. Install it "
                 "(zlib1g-dev on Debian and Ubuntu), and build skepu again");
}

// `requireZlib` throws before any of these is called.
std::unique_ptr<Inflater> makeInflater(const RawFile&, std::size_t, std::size_t, bool) {
  return {};
}
std::uint32_t updateCrc(std::uint32_t, std::string_view) { return 0; }
static void writeGzip(std::ostream&, FunctionRef<void(std::ostream&)>) {}

#endif

void writeArrayFile(const std::string& path, FunctionRef<void(std::ostream&)> write) {
  if (!hasGzipName(path)) return writeFile(path, write);
  requireZlib("save", path);
  writeFile(path, [&](std::ostream& os) { writeGzip(os, write); });
}

}  // namespace skepu::detail
