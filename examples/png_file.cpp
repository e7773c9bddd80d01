#include "png_file.hpp"

#include <png.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <ostream>
#include <stdexcept>

#include "skepu/runtime/files.hpp"

namespace {

// A header of a few bytes can claim any size, so it is not believed beyond these.
constexpr std::size_t kLongestSide = std::size_t{1} << 20;
constexpr std::size_t kMostPixels = std::size_t{1} << 28;

[[noreturn]] void fail(const std::string& path, const std::string& cause) {
  throw std::runtime_error(path + ": " + cause);
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File openFile(const std::string& path) {
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(path, std::string("cannot open it: ") + std::strerror(errno));
  return file;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), file_(openFile(path)) {
    std::array<png_byte, kSignatureBytes> signature{};
    const std::size_t count = std::fread(signature.data(), 1, signature.size(), file_.get());
    checkStream();
    if (count == 0) fail(path_, "the file is empty");
    if (png_sig_cmp(signature.data(), 0, count) != 0) fail(path_, "not a PNG file");
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError, onWarning);
    info_ = png_create_info_struct(png_);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image read() {
    if (info_ == nullptr) throw std::bad_alloc();
    readHeader();
    Image image;
    image.name = path_;
    image.width = png_get_image_width(png_, info_);
    image.height = png_get_image_height(png_, info_);
    if (image.width > kLongestSide || image.height > kLongestSide ||
        image.width * image.height > kMostPixels) {
      fail(path_, "too large: its header claims " + std::to_string(image.width) + " x " +
                      std::to_string(image.height) +
                      " pixels, and the limits are 2^20 a side and 2^28 in all");
    }

    const auto bytes = readRows(image.height);
    const int type = png_get_color_type(png_, info_);
    image.colour = (type & PNG_COLOR_MASK_COLOR) != 0;
    if (type == PNG_COLOR_TYPE_PALETTE) {
      lookUpColours(bytes.get(), image);
      return image;
    }
    image.alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
    image.bits = png_get_bit_depth(png_, info_);
    image.samples.resize(image.width * image.height * image.channels());
    for (std::size_t i = 0; i < image.samples.size(); ++i) {
      image.samples[i] = image.bits == 8 ? bytes[i] : png_get_uint_16(&bytes[2 * i]);
    }
    return image;
  }

 private:
  static constexpr int kSignatureBytes = 8;

  static void onError(png_structp png, png_const_charp message) {
    auto& text = static_cast<Reader*>(png_get_error_ptr(png))->error_;
    std::snprintf(text.data(), text.size(), "%s", message);
    png_longjmp(png, 1);
  }
  static void onWarning(png_structp /*png*/, png_const_charp /*message*/) {}

  void checkStream() const {
    if (std::ferror(file_.get()) != 0) {
      fail(path_, std::string("cannot read it: ") + std::strerror(errno));
    }
  }

  /// libpng leaves `calls` by longjmp when it fails, so they must own nothing with a destructor.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) == 0) return calls();
    checkStream();
    if (std::feof(file_.get()) != 0) fail(path_, "the PNG is cut short");
    fail(path_, std::string("the PNG is damaged: ") + error_.data());
  }

  void readHeader() {
    guarded([&] {
      png_init_io(png_, file_.get());
      png_set_sig_bytes(png_, kSignatureBytes);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_chunk_malloc_max(png_, 0);
      // Chunks that do not bear on the samples are skipped. In the rest every flaw is an error: by
      // default libpng would drop a bad tRNS chunk, and forgive a wrong checksum of the pixels.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      png_set_benign_errors(png_, 0);
      png_read_info(png_, info_);
    });
  }

  /// One byte for each palette index, or one or two for each sample.
  std::unique_ptr<png_byte[]> readRows(std::size_t height) {
    int passes = 0;
    guarded([&] {
      if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
        png_set_packing(png_);
      } else {
        png_set_expand(png_);
      }
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const std::size_t pitch = png_get_rowbytes(png_, info_);
    // Left uninitialised, so that rows which the file only claims to have take no memory.
    auto bytes = std::make_unique_for_overwrite<png_byte[]>(pitch * height);
    guarded([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (std::size_t y = 0; y < height; ++y) png_read_row(png_, &bytes[y * pitch], nullptr);
      }
      png_read_end(png_, info_);
    });
    return bytes;
  }

  /// libpng can do this too, but it reads an index beyond the palette as black.
  void lookUpColours(const png_byte* indices, Image& image) const {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int colourCount = 0;
    int alphaCount = 0;
    png_get_PLTE(png_, info_, &colours, &colourCount);
    image.alpha = png_get_tRNS(png_, info_, &alphas, &alphaCount, nullptr) != 0;
    image.samples.reserve(image.width * image.height * image.channels());
    for (std::size_t i = 0; i < image.width * image.height; ++i) {
      const int index = indices[i];
      if (index >= colourCount) fail(path_, "the PNG is damaged: a pixel is not in the palette");
      const png_color& colour = colours[index];
      image.samples.insert(image.samples.end(), {colour.red, colour.green, colour.blue});
      if (image.alpha) image.samples.push_back(index < alphaCount ? alphas[index] : 255);
    }
  }

  std::string path_;
  File file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 256> error_{};
};

void writePng(const std::string& path, std::size_t width, std::size_t height, png_uint_32 format,
              const std::uint8_t* samples) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = format;

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (png_image_write_to_memory(&image, bytes.get(), &size, 0, samples, 0, nullptr) == 0) {
    fail(path, std::string("cannot encode it: ") + image.message);
  }
  skepu::detail::writeFile(
      path, [&](std::ostream& os) { os.write(bytes.get(), static_cast<std::streamsize>(size)); });
}

}  // namespace

Image readPng(const std::string& path) {
  try {
    return Reader(path).read();
  } catch (const std::bad_alloc&) {
    fail(path, "there is not enough memory to read it");
  }
}

void writeGreyPng(const std::string& path, std::size_t width, std::size_t height,
                  const std::uint8_t* samples) {
  writePng(path, width, height, PNG_FORMAT_GRAY, samples);
}

void writeRgbPng(const std::string& path, std::size_t width, std::size_t height,
                 const std::uint8_t* samples) {
  writePng(path, width, height, PNG_FORMAT_RGB, samples);
}
