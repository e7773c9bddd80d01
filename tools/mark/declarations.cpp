#include "declarations.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "program.hpp"

namespace mark {
namespace {

bool isInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

/// Steps over the parts of a declaration that must stand before a mark.
class Opening {
 public:
  explicit Opening(const Cursor& declaration)
      : unit_(clang_Cursor_getTranslationUnit(declaration)) {
    const Span span = declaration.span();
    CXFile file = clang_getFile(unit_, span.begin.file.c_str());
    const auto at = [&](std::size_t offset) {
      return clang_getLocationForOffset(unit_, file, static_cast<unsigned>(offset));
    };
    clang_tokenize(unit_, clang_getRange(at(span.begin.offset), at(declaration.place().offset + 1)),
                   &tokens_, &count_);
  }
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;
  ~Opening() { clang_disposeTokens(unit_, tokens_, count_); }

  std::optional<std::size_t> endOffset() {
    for (;;) {
      if (take("template") || peek() == "[") {
        skipBrackets();
      } else if (take("requires")) {
        skipConstraint();
      } else {
        break;
      }
    }
    if (next_ >= count_) return std::nullopt;
    unsigned offset = 0;
    clang_getFileLocation(clang_getTokenLocation(unit_, tokens_[next_]), nullptr, nullptr, nullptr,
                          &offset);
    return offset;
  }

 private:
  std::string peek() {
    while (next_ < count_ && clang_getTokenKind(tokens_[next_]) == CXToken_Comment) ++next_;
    return next_ < count_ ? textOf(clang_getTokenSpelling(unit_, tokens_[next_])) : "";
  }

  bool take(std::string_view word) {
    const bool isNext = peek() == word;
    next_ += isNext ? 1 : 0;
    return isNext;
  }

  /// Inside other brackets, `<` and `>` compare.
  void skipBrackets() {
    int angles = 0, others = 0;
    do {
      const std::string token = peek();
      others += token == "(" || token == "[" ? 1 : token == ")" || token == "]" ? -1 : 0;
      if (others == 0) angles += token == "<" ? 1 : token == ">" ? -1 : token == ">>" ? -2 : 0;
    } while (++next_ < count_ && (angles > 0 || others > 0));
  }

  void skipConstraint() {
    do {
      do {
        skipBrackets();  // Or one name.
        if (peek() == "<") skipBrackets();
      } while (take("::"));
    } while (take("&&") || take("||"));
  }

  CXTranslationUnit unit_;
  CXToken* tokens_ = nullptr;
  unsigned count_ = 0, next_ = 0;
};

std::set<Edit> toReference(const Sources& sources, const Cursor& parameter) {
  const Span span = parameter.span();
  const std::string name = parameter.name();
  const std::string_view type =
      sources.textOf({span.begin, name.empty() ? span.end : parameter.place().offset});
  std::set<Edit> edits = {{span.begin + (type.find_last_not_of(" \t\r\n") + 1), 0, "&"}};
  if (!parameter.type().isConst()) edits.insert({span.begin, 0, "const "});
  return edits;
}

void noteParameters(const Sources& sources, const Cursor& declaration, Function& function) {
  std::size_t number = 0;
  for (const Cursor& parameter : declaration.arguments()) {
    const std::string_view text = sources.textOf(parameter.span());
    const bool isWritten = parameter.name().empty()
                               ? text.ends_with('>')
                               : isSpelledOut(sources, parameter, parameter.name());
    if (!isWritten || text.starts_with("[[")) function.keptParameters.insert(number);
    if (isWritten) function.toReferences[number].merge(toReference(sources, parameter));
    ++number;
  }
}

void noteFunction(const Unit& unit, const Cursor& declaration, Program& program) {
  Function& function = program.functions[keyOf(declaration)];
  const Place place = declaration.place();
  if (function.name.empty()) function.place = place;
  function.name = declaration.name();
  function.isMarked |= declaration.isMarked();
  const std::optional<Edit> mark = markFor(unit, declaration, "SKEPU_FUNCTION");
  if (!mark) return function.refuse(place, "is declared by a macro");
  if (!unit.isUsers(declaration.canonical()))
    return function.refuse(place, "is declared in a file that is not the project's");
  function.marks.insert(*mark);
  noteParameters(unit.sources(), declaration, function);
}

void noteScope(const Cursor& declaration, std::map<std::string, File>& files) {
  const Span span = declaration.span();
  if (!declaration.is(CXCursor_Namespace)) {
    std::size_t& end = files[span.begin.file].inNamespaces[span.begin.offset];
    end = std::max(end, span.end);
    return;
  }
  for (const Cursor& member : declaration.children()) {
    if (member.span().begin.file == span.begin.file) noteScope(member, files);
  }
}

}  // namespace

bool isSpelledOut(const Sources& sources, const Cursor& cursor, std::string_view name) {
  const std::string_view text = sources.from(cursor.place());
  return text.starts_with(name) && (text.size() == name.size() || !isInWord(text[name.size()]));
}

std::optional<Edit> markFor(const Unit& unit, const Cursor& declaration, std::string_view word) {
  std::string name = declaration.name();
  name.erase(std::find_if_not(name.begin(), name.end(), isInWord), name.end());
  unsigned expansion = 0;
  clang_getExpansionLocation(clang_getCursorLocation(declaration), nullptr, nullptr, nullptr,
                             &expansion);
  const Place place = declaration.place();
  if (!unit.isUsers(declaration) || expansion != place.offset || name.empty() ||
      !isSpelledOut(unit.sources(), declaration, name)) {
    return std::nullopt;
  }
  const std::optional<std::size_t> offset = Opening(declaration).endOffset();
  if (!offset) return std::nullopt;
  return Edit{{place.file, *offset}, 0, std::string(word) + ' ', Needs::AnyHeader};
}

Key keyOf(const Cursor& function) {
  if (function.parent().isClosure()) {
    const Place place = function.parent().place();
    return place.file + '@' + std::to_string(place.offset);
  }
  const Cursor pattern = function.pattern();
  const bool isInternal = clang_getCursorLinkage(pattern) != CXLinkage_External;
  return (isInternal ? pattern.canonical().place().file : "") + textOf(clang_getCursorUSR(pattern));
}

void readDeclarations(const Unit& unit, Program& program) {
  const auto note = [&](const Cursor& cursor) {
    if (cursor.isFunction()) noteFunction(unit, cursor, program);
    return true;
  };
  for (const Cursor& cursor : unit.outermost()) {
    const Span span = cursor.span();
    File& file = program.files[span.begin.file];
    if (cursor.is(CXCursor_InclusionDirective)) {
      file.includes[span.begin.offset] = {span, pathOf(clang_getIncludedFile(cursor))};
      continue;
    }
    file.outermost[span.begin.offset] = std::max(file.outermost[span.begin.offset], span.end);
    noteScope(cursor, program.files);
    note(cursor);
    cursor.visit(note);
  }
  for (const auto& [closure, lambda] : unit.lambdaOfClosure) {
    for (const Cursor& call : unit.callOperatorsOf(closure.type())) {
      Function& function = program.functions[keyOf(call)];
      function.name = "the lambda";
      function.place = lambda.span().begin;
      if (unit.sources().from(function.place).starts_with('['))
        noteParameters(unit.sources(), call, function);
    }
  }
}

std::optional<Place> beforeDeclaration(const Sources& sources,
                                       const std::map<std::size_t, std::size_t>& spans,
                                       const Place& place) {
  const auto holder = std::ranges::find_if(spans, [&](const auto& span) {
    return span.first <= place.offset && place.offset < span.second;
  });
  if (holder == spans.end()) return std::nullopt;
  Place line = sources.startOfLine({place.file, holder->first});
  const auto opens = [&](const Place& start, std::string_view with) {
    const std::string_view text = sources.from(start);
    return text.substr(std::min(text.find_first_not_of(" \t"), text.size())).starts_with(with);
  };
  const bool isAlone =
      sources.textOf({line, holder->first}).find_first_not_of(" \t") == std::string::npos;
  if (!isAlone && !opens(line, "[[")) return Place{place.file, holder->first};
  while (line.offset > 3) {
    const Place above = sources.startOfLine({line.file, line.offset - 1});
    const bool endsComment = sources.textOf({above, line.offset}).find("*/") != std::string::npos;
    if (!opens(above, "//") || endsComment) break;
    line = above;
  }
  return line;
}

}  // namespace mark
