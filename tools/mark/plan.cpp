#include "plan.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

namespace mark {
namespace {

class Planner {
 public:
  Planner(const Sources& sources, const Program& program, PlanOptions options)
      : sources_(sources), program_(program), options_(options) {}

  Plan plan() {
    // A lambda that serves two skeletons is changed only if both may go to a GPU.
    for (const auto& [place, site] : program_.sites) {
      if (const std::optional<std::string> why = whyOnHost(site)) keepOnHost(site, *why);
    }
    for (const auto& [place, site] : program_.sites) {
      if (!whyOnHost(site)) markSite(site);
    }
    const bool hasKernels = !marked_.empty() || !plan_.edits.empty();
    for (const Key& applied : program_.appliedBySkeletons) {
      if (hasKernels && !whyUnfit({applied}, "")) markFunction(applied);
    }
    std::erase_if(plan_.edits,
                  [](const Edit& edit) { return edit.length == 0 && edit.text.empty(); });
    addIncludes();
    for (const auto& [place, hoist] : hoists_) applyHoist(hoist);
    return plan_;
  }

 private:
  std::optional<Problem> problemOf(const Function& function) const {
    if (function.problem) return function.problem;
    if (!function.hasBeenRead) return Problem{function.place, "cannot be followed"};
    const auto twice = std::ranges::adjacent_find(function.renamings, {}, &Edit::at);
    if (twice == function.renamings.end()) return std::nullopt;
    return Problem{twice->at, "is a template whose instances call different functions here"};
  }

  /// The first problem of these functions, or of any that they call.
  std::optional<std::string> whyUnfit(const std::set<Key>& roots, const std::string& name) const {
    std::vector<Key> reached(roots.begin(), roots.end());
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const Function& function = program_.functions.at(reached[i]);
      if (function.isMarked) continue;
      if (const std::optional<Problem> problem = problemOf(function)) {
        const bool isItself =
            i < roots.size() && (function.name == name || function.name == "operator()");
        return (isItself ? "it" : function.name) + ' ' + describe(*problem);
      }
      std::ranges::copy_if(function.callees, std::back_inserter(reached), [&](const Key& callee) {
        return std::ranges::count(reached, callee) == 0;
      });
    }
    return std::nullopt;
  }

  std::string describe(const Problem& problem) const {
    return problem.text + " (" + sources_.describe(problem.place) + ')';
  }

  bool keepsItsType(const Site& site) const {
    return options_.keepsEqualTypes && std::ranges::any_of(program_.sites, [&](const auto& other) {
             return &other.second != &site && other.second.pointerType == site.pointerType;
           });
  }

  std::optional<std::string> whyOnHost(const Site& site) const {
    if (site.problem)
      return "it " + (site.problem->place == site.span.begin ? site.problem->text
                                                             : describe(*site.problem));
    if (site.kind == Site::Kind::Name && !site.isEditable)
      return "a macro passes it; write skepu::fn<name> there";
    if (site.kind == Site::Kind::Name && keepsItsType(site))
      return "the program may need its skeleton to have the same type as another";
    return whyUnfit(site.functions, site.name);
  }

  void note(const Site& site, const std::string& text) {
    plan_.notes.push_back(sources_.describe(site.span.begin) + ": note: " + site.name + text);
  }

  void wrap(const Site& site, const char* before, const char* after) {
    plan_.edits.insert({{site.span.begin, 0, before}, {site.span.after(), 0, after}});
  }

  /// A name is still inlined. A CUDA compiler would try to build a kernel from an object.
  void keepOnHost(const Site& site, const std::string& why) {
    note(site, " stays on the host: " + why);
    keptLambdas_.insert(site.lambdas.begin(), site.lambdas.end());
    if (!site.isEditable || site.kind == Site::Kind::Unknown) return;
    if (site.kind == Site::Kind::Object) {
      wrap(site, "skepu::hostOnly(", ")");
    } else if (!keepsItsType(site)) {
      wrap(site, "skepu::hostOnly(skepu::fn<", ">)");
    }
  }

  void markSite(const Site& site) {
    if (site.kind == Site::Kind::Name) wrap(site, "skepu::fn<", ">");
    for (const Key& key : site.functions) {
      markFunction(key);
      const Function& function = program_.functions.at(key);
      for (const auto& [number, edits] : function.toReferences) {
        if (!function.isMarked && !function.keptParameters.contains(number))
          plan_.edits.insert(edits.begin(), edits.end());
      }
    }
    for (const Place& place : site.lambdas) {
      const LambdaForm& form = program_.lambdas.at(place);
      if (keptLambdas_.contains(place)) continue;
      plan_.edits.insert(form.edits.begin(), form.edits.end());
      if (form.hoist) hoists_.emplace(place, *form.hoist);
      if (!form.whyNone.empty()) note(site, " stays on the host under nvcc: " + form.whyNone);
    }
  }

  void markFunction(const Key& key) {
    const Function& function = program_.functions.at(key);
    if (function.isMarked || !marked_.insert(key).second) return;
    plan_.edits.insert(function.marks.begin(), function.marks.end());
    plan_.edits.insert(function.renamings.begin(), function.renamings.end());
    for (const Key& callee : function.callees) markFunction(callee);
  }

  /// Whole lines, as the file ends its own. They have the number of the line of `origin`.
  void insertLines(const Place& at, std::string text, const Place& origin, int order) {
    const std::string newline =
        sources_.textOf(at.file).find("\r\n") != std::string::npos ? "\r\n" : "\n";
    const auto number = [&](const Place& place) {
      return options_.keepsLines ? "#line " + std::to_string(sources_.lineOf(place)) + newline : "";
    };
    text = (at == sources_.startOfLine(at) ? "" : newline) + number(origin) + text + newline;
    plan_.edits.insert(
        {at, 0, text + (origin == at ? "" : newline) + number(at), Needs::Nothing, order});
  }

  void applyHoist(const Hoist& hoist) {
    const std::string body =
        edited(sources_, {hoist.parameters, hoist.lambda.end - 1}, plan_.edits) + '}';
    std::erase_if(plan_.edits, [&](const Edit& edit) {
      return Span{hoist.parameters, hoist.lambda.end}.holds(edit.at);
    });
    insertLines(hoist.to, "SKEPU_FUNCTION static inline auto " + hoist.name + body,
                hoist.parameters, -2);
    const auto lines =
        options_.keepsLines ? std::ranges::count(sources_.textOf(hoist.lambda), '\n') : 0;
    plan_.edits.insert(
        {hoist.lambda.begin, hoist.lambda.end - hoist.lambda.begin.offset,
         "skepu::fn<" + hoist.name + '>' + std::string(static_cast<std::size_t>(lines), '\n')});
  }

  void addIncludes() {
    std::map<std::string, Edit> firstInNeed;
    for (const Edit& edit : plan_.edits) {
      if (edit.needs != Needs::Nothing && !isProvided(edit))
        firstInNeed.try_emplace(edit.at.file, edit);
    }
    for (const auto& [name, edit] : firstInNeed) {
      const File& file = program_.files.at(name);
      // The program may define macros for the library before it includes that.
      Place at = beforeDeclaration(sources_, file.outermost, edit.at)
                     .value_or(sources_.startOfLine(edit.at));
      for (const auto& [offset, include] : file.includes) {
        if (offset > at.offset || !sources_.isLibrary(include.file)) continue;
        const Place end = include.directive.after();
        at = end + (sources_.from(end).find('\n') + 1);
        break;
      }
      insertLines(at, "#include <skepu/portable.hpp>", at, -3);
    }
  }

  bool isProvided(const Edit& edit) const {
    return std::ranges::any_of(program_.files.at(edit.at.file).includes, [&](const auto& entry) {
      const std::string& header = entry.second.file;
      return entry.first < edit.at.offset && sources_.isLibrary(header) &&
             (edit.needs == Needs::AnyHeader || header.ends_with("/skepu/portable.hpp"));
    });
  }

  const Sources& sources_;
  const Program& program_;
  const PlanOptions options_;
  Plan plan_;
  std::set<Key> marked_;
  std::set<Place> keptLambdas_;
  std::map<Place, Hoist> hoists_;
};

}  // namespace

Plan planFor(const Sources& sources, const Program& program, PlanOptions options) {
  return Planner(sources, program, options).plan();
}

std::map<std::string, std::string> editedFiles(const Sources& sources,
                                               const std::set<Edit>& edits) {
  std::map<std::string, std::string> texts;
  for (const Edit& edit : edits) {
    const std::string& file = edit.at.file;
    if (!texts.contains(file))
      texts[file] = edited(sources, {{file}, sources.textOf(file).size()}, edits);
  }
  return texts;
}

}  // namespace mark
