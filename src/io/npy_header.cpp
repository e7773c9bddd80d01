#include "io/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <set>
#include <string_view>

#include "io/numbers.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

using NpyKind = NumberType::Kind;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 1 << 20;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

constexpr NumberType kNpyTypes[] = {
    {NpyKind::Bool, 1, 1},     {NpyKind::Signed, 1, 1},   {NpyKind::Signed, 2, 1},
    {NpyKind::Signed, 4, 1},   {NpyKind::Signed, 8, 1},   {NpyKind::Unsigned, 1, 1},
    {NpyKind::Unsigned, 2, 1}, {NpyKind::Unsigned, 4, 1}, {NpyKind::Unsigned, 8, 1},
    {NpyKind::Real, 2, 1},     {NpyKind::Real, 4, 1},     {NpyKind::Real, 8, 1},
    {NpyKind::Real, 4, 2},     {NpyKind::Real, 8, 2}};

/// As in "f8".
std::string codeOf(NumberType type) {
  const char letter = type.parts == 2 ? 'c' : "biuf"[static_cast<int>(type.kind)];
  return letter + std::to_string(type.size());
}

std::string tupleOf(std::span<const std::size_t> shape) {
  std::string text;
  for (const std::size_t extent : shape) text += concat(text.empty() ? "" : ", ", extent);
  return concat('(', text, shape.size() == 1 ? ",)" : ")");
}

/// Parses `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }`, which starts at the byte
/// `offset` of the file.
class DictionaryParser {
 public:
  DictionaryParser(const InputFile& file, std::string_view text, std::size_t offset)
      : file_(file), rest_(text), end_(offset + text.size()) {}

  NpyHeader parse() {
    std::set<std::string_view> seen;
    expect("{");
    parseList("}", [&] {
      const std::string_view key = parseString();
      if (!seen.insert(key).second) fail(concat("the header repeats the key ", quoteWord(key)));
      expect(":");
      parseValueOf(key);
    });
    if (seen.size() != 3) fail("the header lacks one of descr, fortran_order and shape");
    if (!trimmed(rest_).empty()) failFor("nothing more");
    return header_;
  }

  std::size_t shapeByte() const { return shapeByte_; }

 private:
  void parseValueOf(std::string_view key) {
    if (key == "descr") {
      parseType();
    } else if (key == "fortran_order") {
      header_.isFortranOrder = accept("True");
      if (!header_.isFortranOrder && !accept("False")) failFor("True or False");
    } else if (key == "shape") {
      expect("(");
      shapeByte_ = byte() - 1;
      parseList(")", [&] { header_.shape.push_back(parseExtent()); });
    } else {
      fail(concat("the header has the unknown key ", quoteWord(key)));
    }
  }

  void parseType() {
    if (accept("[")) fail("its elements are records. Save each field as an array of its own");
    const std::string_view description = parseString();
    std::string_view code = description;
    if (code.find_first_of("<>|=") == 0) {
      header_.isSwapped = code.find_first_of("<>") == 0 && code[0] != kNativeOrder;
      code.remove_prefix(1);
    }
    if (code.starts_with('O')) {
      fail("it holds pickled Python objects. Save numbers, as in array.astype(float)");
    }
    const auto* found = std::find_if(std::begin(kNpyTypes), std::end(kNpyTypes),
                                     [&](NumberType type) { return codeOf(type) == code; });
    if (found == std::end(kNpyTypes)) {
      fail(concat("the element type ", quoteWord(description),
                  " is not supported. Save bool, integers, float16 to float64, complex64 or "
                  "complex128"));
    }
    header_.type = *found;
  }

  /// Up to `close`. A comma may follow the last item too.
  template <class ParseItem>
  void parseList(std::string_view close, const ParseItem& parseItem) {
    while (!accept(close)) {
      parseItem();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view parseString() {
    const char mark = accept("\"") ? '"' : '\'';
    if (mark == '\'') expect("'");
    const std::size_t length = rest_.find(mark);
    if (length == std::string_view::npos) failFor("a closing quote");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  std::size_t parseExtent() {
    std::size_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc()) failFor("an extent from 0 to 2^64 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 wrote it.
    return extent;
  }

  /// Skips any space before `word`, whether that is there or not.
  bool accept(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) failFor(quote(word));
  }

  std::size_t byte() const { return end_ - rest_.size(); }

  [[noreturn]] void fail(const std::string& cause) const { file_.failAtByte(byte(), cause); }

  [[noreturn]] void failFor(const std::string& wanted) const {
    fail(concat("the header is damaged: it should have ", wanted, " here, but has ",
                quoteWord(trimmed(rest_))));
  }

  const InputFile& file_;
  std::string_view rest_;
  std::size_t end_;
  std::size_t shapeByte_ = 0;
  NpyHeader header_;
};

std::string readBytes(InputFile& file, std::size_t count) {
  std::string bytes(count, '\0');
  file.read(bytes.data(), count);
  return bytes;
}

/// Reads up to the dictionary, and gives its length.
std::size_t readPreamble(InputFile& file) {
  std::string start = file.readUpTo(kMagic.size());
  if (start.empty()) file.failAtByte(0, "the file is empty");
  if (!kMagic.starts_with(start)) {
    start += file.readUpTo(kTellingBytes);
    const std::string_view kind = mistakenKind(start);
    file.failAtByte(0, kind.empty()
                           ? "it does not start as a .npy file does. Save it with numpy.save"
                           : std::string(kind));
  }
  const auto next = [&]() -> std::size_t {
    return static_cast<std::uint8_t>(readBytes(file, 1)[0]);
  };
  const std::size_t major = next();
  const std::size_t minor = next();
  if (major < 1 || major > 3 || minor != 0) {
    file.failAtByte(6, concat("its version is ", major, '.', minor, ", and not 1.0, 2.0 or 3.0"));
  }
  std::size_t length = 0;
  for (int i = 0; i < (major == 1 ? 2 : 4); ++i) length |= next() << 8 * i;
  if (length > file.remaining()) {
    file.failAtByte(8, concat("the header claims to be ", length, " bytes long, but only ",
                              file.remaining(), " follow. The file may have been cut"));
  }
  if (length > kLongestHeader) {
    file.failAtByte(8, concat("the header is longer than the limit of ", byteSize(kLongestHeader)));
  }
  return length;
}

}  // namespace

NpyHeader readNpyHeader(InputFile& file, std::size_t rank) {
  const std::size_t length = readPreamble(file);
  const std::string text = readBytes(file, length);
  DictionaryParser parser(file, text, file.position() - length);
  NpyHeader header = parser.parse();

  const auto failAtShape = [&](const std::string& cause) {
    file.failAtByte(parser.shapeByte(), concat("the shape ", tupleOf(header.shape), cause));
  };
  const bool isRowOrColumn =
      rank == 1 && header.shape.size() == 2 && (header.shape[0] == 1 || header.shape[1] == 1);
  if (header.shape.size() != rank && !isRowOrColumn) {
    failAtShape(concat(" has ", counted(header.shape.size(), "dimension"),
                       ", but the container has ", rank,
                       ". Reshape the array, or load it into another container"));
  }
  // As in NumPy, an extent of 0 does not excuse the others.
  std::size_t bytes = header.type.size();
  for (const std::size_t extent : header.shape) {
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      failAtShape(" claims more than any file can hold");
    }
  }
  if (std::count(header.shape.begin(), header.shape.end(), 0) != 0) bytes = 0;
  file.checkUnpackLimit(bytes, 1);
  if (file.isGzip() && bytes > file.remaining()) {
    failAtShape(" claims more than the file can unpack to. It may have been cut");
  }
  if (!file.isGzip() && bytes != file.remaining()) {
    file.failAtByte(
        file.position() + std::min(bytes, file.remaining()),
        concat(
            "the header claims ", counted(bytes, "byte"), " for the shape ", tupleOf(header.shape),
            " of ", nameOf(header.type), ", but ", file.remaining(), " follow it. ",
            bytes > file.remaining() ? "The file may have been cut" : "Save one array in a file"));
  }
  header.count = bytes / header.type.size();
  if (isRowOrColumn) header.shape = {header.count};
  return header;
}

std::string npyHeaderOf(NumberType type, std::span<const std::size_t> shape) {
  return npyHeaderOf(concat(type.size() == 1 ? '|' : kNativeOrder, codeOf(type)), shape);
}

std::string npyHeaderOf(std::string_view description, std::span<const std::size_t> shape) {
  constexpr std::size_t kPreamble = kMagic.size() + 4;
  constexpr std::size_t kAlignment = 64;
  std::string text = concat("{'descr': '", description,
                            "', 'fortran_order': False, 'shape': ", tupleOf(shape), ", }");
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ') += '\n';
  return concat(kMagic, '\1', '\0', static_cast<char>(text.size() % 256),
                static_cast<char>(text.size() / 256), text);
}

}  // namespace skepu::detail
