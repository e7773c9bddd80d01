#include "output.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <iomanip>
#include <memory>
#include <ostream>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "plan.hpp"
#include "skepu/runtime/files.hpp"

namespace mark {
namespace {

namespace fs = std::filesystem;

void save(const std::string& file, const std::string& text) {
  skepu::detail::writeFile(file, [&](std::ostream& os) { os << text; });
}

void update(const std::string& file, const std::string& text) {
  fs::create_directories(fs::path(file).parent_path());
  if (!fs::exists(file) || skepu::detail::readFile(file) != text) save(file, text);
}

void runDiff(const std::string& file, const std::string& text) {
  const std::unique_ptr<FILE, int (*)(FILE*)> marked(std::tmpfile(), std::fclose);
  if (!marked || std::fwrite(text.data(), 1, text.size(), marked.get()) != text.size() ||
      std::fflush(marked.get()) != 0)
    throw std::runtime_error("cannot write a temporary file");
  const std::string label = "--label=" + shortName(file),
                    other = "/dev/fd/" + std::to_string(fileno(marked.get()));
  const char* words[] = {"diff",       "-u",          label.c_str(), label.c_str(),
                         file.c_str(), other.c_str(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "diff", nullptr, nullptr, const_cast<char**>(words), environ) != 0 ||
      waitpid(child, &status, 0) != child || (WIFEXITED(status) && WEXITSTATUS(status) > 1)) {
    throw std::runtime_error("cannot run diff. Install diffutils, or pass --write");
  }
}

/// The file and the user's headers that it includes, at any depth.
void addReached(const Program& program, const std::string& file, std::set<std::string>& reached) {
  const auto known = program.files.find(file);
  if (!reached.insert(file).second || known == program.files.end()) return;
  for (const auto& [offset, include] : known->second.includes) {
    if (program.files.contains(include.file)) addReached(program, include.file, reached);
  }
}

std::string forMake(const std::string& file) {
  return std::regex_replace(std::regex_replace(file, std::regex("[ #]"), "\\$&"), std::regex("\\$"),
                            "$$$$");
}

}  // namespace

void printDiff(const Sources& sources, const std::set<Edit>& edits) {
  for (const auto& [file, text] : editedFiles(sources, edits)) runDiff(file, text);
}

void writeInPlace(const Sources& sources, const std::set<Edit>& edits) {
  const auto texts = editedFiles(sources, edits);
  for (const auto& [file, text] : texts) skepu::detail::checkCanWrite(file);
  for (const auto& [file, text] : texts) save(file, text);
}

void writeCopies(const Sources& sources, const Program& program, std::set<Edit> edits,
                 const std::vector<std::string>& files, const fs::path& folder) {
  const auto copyOf = [&](const std::string& file) { return folder.string() + file; };
  std::set<std::string> all;
  for (const std::string& file : files) addReached(program, file, all);
  for (const auto& [name, file] : program.files) {
    for (const auto& [offset, include] : file.includes) {
      const bool isCopied = all.contains(include.file);
      const Span& directive = include.directive;
      // A quoted name is first looked for beside the file, which the copy is not. A macro may name
      // another file each time.
      const std::string_view text = sources.textOf(directive);
      if (!text.ends_with('"') && !(isCopied && text.ends_with('>'))) continue;
      edits.insert({directive.begin, directive.end - offset,
                    "#include \"" + (isCopied ? copyOf(include.file) : include.file) + '"'});
    }
  }

  std::map<std::string, std::string> texts;
  for (const std::string& file : all) {
    std::ostringstream text;
    const std::string& original = sources.textOf(file);
    const Place start{file, original.starts_with("\xef\xbb\xbf") ? 3U : 0U};
    text << "#line 1 " << std::quoted(file) << '\n'
         << edited(sources, {start, original.size()}, edits);
    texts[file] = text.str();
  }
  std::string dependencies = forMake(folder / "marked.stamp") + ':';
  for (const auto& [file, text] : texts) {
    // A build tool does not know that the headers' copies are written here. So the hash of those
    // makes a source's copy change with them.
    std::set<std::string> reached;
    addReached(program, file, reached);
    std::string joined;
    for (const std::string& each : reached) joined += texts.at(each);
    update(copyOf(file),
           text + "\n\n// " + std::to_string(std::hash<std::string>()(joined)) + '\n');
    dependencies += ' ' + forMake(file);
  }
  save(folder / "marked.d", dependencies + '\n');
  save(folder / "marked.stamp", "");
}

void writeUnmarked(const std::vector<std::string>& files, const fs::path& folder) {
  for (const std::string& file : files)
    update(folder.string() + file, "#include \"" + file + "\"\n");
  save(folder / "marked.d", forMake(folder / "marked.stamp") + ":\n");
  fs::remove(folder / "marked.stamp");
}

}  // namespace mark
