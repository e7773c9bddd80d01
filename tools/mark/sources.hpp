// The text of the program's files, places in them, and changes to them.
#pragma once

#include <compare>
#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mark {

struct Place {
  std::string file;  ///< Absolute, behind all links.
  std::size_t offset = 0;

  Place operator+(std::size_t bytes) const { return {file, offset + bytes}; }
  bool operator==(const Place&) const = default;
  bool operator<(const Place& other) const {
    return file != other.file ? file < other.file : offset < other.offset;
  }
};

struct Span {
  Place begin;
  std::size_t end = 0;

  Place after() const { return {begin.file, end}; }
  bool holds(const Place& place) const {
    return place.file == begin.file && begin.offset <= place.offset && place.offset < end;
  }
};

/// What the text of an edit needs to have been included.
enum class Needs { Nothing, AnyHeader, Portable };

/// Replaces `length` bytes by `text`. With neither, it says that what stands there must stay.
struct Edit {
  Place at;
  std::size_t length = 0;
  std::string text = {};
  Needs needs = Needs::Nothing;
  /// Among insertions at one place, the lower come first.
  int order = 0;

  bool operator==(const Edit&) const = default;
  bool operator<(const Edit& other) const;
};

class Sources {
 public:
  /// Only files below these folders may be changed.
  explicit Sources(std::vector<std::filesystem::path> roots) : roots_(std::move(roots)) {}

  /// Takes the library's own headers out of those, in case they lie below a root.
  void setLibrary(std::filesystem::path folder) { library_ = std::move(folder); }
  bool isLibrary(const std::string& file) const;
  bool isEditable(const std::string& file) const;

  /// Throws IoError.
  const std::string& textOf(const std::string& file) const;
  std::string_view from(const Place& place) const;
  std::string_view textOf(const Span& span) const;

  std::size_t lineOf(const Place& place) const;
  Place startOfLine(const Place& place) const;
  /// As compilers write it: `file:line`.
  std::string describe(const Place& place) const;

 private:
  std::vector<std::filesystem::path> roots_;
  std::filesystem::path library_;
  mutable std::map<std::string, std::string> texts_;
};

/// The text of `span` after those of the edits that lie in it.
std::string edited(const Sources& sources, const Span& span, const std::set<Edit>& edits);

/// The name, relative to the current folder if it lies in that.
std::string shortName(const std::string& file);

}  // namespace mark
