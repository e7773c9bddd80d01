#include "sources.hpp"

#include <algorithm>
#include <tuple>

#include "skepu/runtime/files.hpp"

namespace mark {
namespace {

bool liesBelow(const std::filesystem::path& file, const std::filesystem::path& folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
             folder.end();
}

}  // namespace

bool Edit::operator<(const Edit& other) const {
  if (at != other.at) return at < other.at;
  return std::tie(length, order, text) < std::tie(other.length, other.order, other.text);
}

bool Sources::isLibrary(const std::string& file) const { return liesBelow(file, library_); }

bool Sources::isEditable(const std::string& file) const {
  return !isLibrary(file) &&
         std::ranges::any_of(roots_, [&](const auto& root) { return liesBelow(file, root); });
}

const std::string& Sources::textOf(const std::string& file) const {
  const auto found = texts_.find(file);
  return found != texts_.end() ? found->second : texts_[file] = skepu::detail::readFile(file);
}

std::string_view Sources::from(const Place& place) const {
  if (place.file.empty()) return {};
  const std::string_view text = textOf(place.file);
  return text.substr(std::min(place.offset, text.size()));
}

std::string_view Sources::textOf(const Span& span) const {
  return from(span.begin).substr(0, span.end - std::min(span.end, span.begin.offset));
}

std::size_t Sources::lineOf(const Place& place) const {
  return 1 + static_cast<std::size_t>(
                 std::ranges::count(textOf(Span{{place.file}, place.offset}), '\n'));
}

Place Sources::startOfLine(const Place& place) const {
  const std::string_view before = textOf(Span{{place.file}, place.offset});
  const std::size_t start = before.rfind('\n') + 1;
  return {place.file, start == 0 && before.starts_with("\xef\xbb\xbf") ? 3 : start};
}

std::string Sources::describe(const Place& place) const {
  return shortName(place.file) + ':' + std::to_string(lineOf(place));
}

std::string edited(const Sources& sources, const Span& span, const std::set<Edit>& edits) {
  std::string text;
  Place next = span.begin;
  for (const Edit& edit : edits) {
    if (edit.at.file != next.file || edit.at.offset < next.offset ||
        edit.at.offset + edit.length > span.end) {
      continue;
    }
    text.append(sources.textOf({next, edit.at.offset})).append(edit.text);
    next = edit.at + edit.length;
  }
  return text.append(sources.textOf({next, span.end}));
}

std::string shortName(const std::string& file) {
  const std::filesystem::path here = std::filesystem::current_path();
  return liesBelow(file, here) ? std::filesystem::path(file).lexically_relative(here).string()
                               : file;
}

}  // namespace mark
