// Finding out which of the user's functions each skeleton is made from.
#include <string>

#include "declarations.hpp"
#include "lambdas.hpp"
#include "program.hpp"
#include "standard_names.hpp"
#include "types.hpp"

namespace mark {
namespace {

/// The function that an argument names, also as `&f` or in a cast.
Cursor functionNamedBy(const Cursor& argument) {
  const Cursor bare = argument.stripped();
  if (bare.is(CXCursor_UnaryOperator, CXCursor_CXXStaticCastExpr, CXCursor_CStyleCastExpr))
    return functionNamedBy(bare.children().back());
  return bare.is(CXCursor_DeclRefExpr) && bare.referenced().isFunction() ? bare.referenced()
                                                                         : Cursor();
}

class SiteReader {
 public:
  SiteReader(const Unit& unit, Program& program, Site& site)
      : unit_(unit), program_(program), site_(site) {}

  void readPointer(const Cursor& argument, const Type& type) {
    const Cursor function = functionNamedBy(argument);
    if (!function) {
      site_.kind = Site::Kind::Unknown;
      return refuse("is a pointer whose value is not known here; pass skepu::fn<name>");
    }
    if (site_.kind != Site::Kind::Unknown) site_.kind = Site::Kind::Name;
    site_.name = function.name();
    site_.pointerType = type.name();
    checkSignature(function);
    if (!canNameKernel(function)) refuse("is local or private, which nvcc refuses");
    addFunction(function);
  }

  void readObject(const Type& type) {
    const Cursor declaration = type.declaration();
    const bool isLibrarys = unit_.sources().isLibrary(declaration.place().file);
    if (const auto lambda = unit_.lambdaOfClosure.find(declaration);
        lambda != unit_.lambdaOfClosure.end()) {
      readLambda(lambda->second);
    } else if (!isLibrarys && !isStandardOperator(declaration)) {
      site_.name = declaration.name();
      const std::string why = whyUnfit(unit_, type, Reach::Shared);
      if (!why.empty()) refuse(why);
      if (!canNameKernel(type)) refuse("has a type that is local or private, which nvcc refuses");
    }
    for (const Cursor& call : unit_.callOperatorsOf(type)) {
      if (!isLibrarys && !isStandardOperator(declaration)) {
        addFunction(call);
      } else {
        for (const Cursor& behind : unit_.usersBehind(call)) addFunction(behind);
      }
      if (!declaration.isClosure() && !call.isMarked()) checkSignature(call);
    }
  }

 private:
  void refuse(std::string why) {
    if (!site_.problem) site_.problem = {site_.span.begin, std::move(why)};
  }

  void addFunction(const Cursor& function) {
    if (function.isMarked()) return;
    if (!unit_.isUsers(function)) return refuse("is a library's function for the host");
    if (!function.definition())
      return refuse("is defined in another file; define it inline in a header");
    site_.functions.insert(keyOf(function));
  }

  void checkSignature(const Cursor& function) {
    std::vector<Type> types = {function.result()};
    for (const Cursor& parameter : function.arguments()) types.push_back(parameter.type());
    for (const Type& type : types) {
      const std::string why = whyUnfit(unit_, type, Reach::Shared);
      if (!why.empty()) refuse("uses the type " + type.name() + ", which " + why);
      if (!canNameKernel(type))
        refuse("uses the local or private type " + type.name() + ", which nvcc refuses");
    }
  }

  void readLambda(const Cursor& lambda) {
    site_.name = "the lambda";
    if (!site_.problem) site_.problem = problemWithCaptures(unit_, lambda);
    if (unit_.callOperatorsOf(lambda.type()).empty()) return;
    const Place place = lambda.span().begin;
    site_.lambdas.insert(place);
    // All instances of a template must agree.
    const LambdaForm form = formOf(unit_, program_, lambda);
    const auto [known, isNew] = program_.lambdas.try_emplace(place, form);
    if (!isNew && !form.whyNone.empty()) known->second = form;
  }

  const Unit& unit_;
  Program& program_;
  Site& site_;
};

/// Whether the program has already said where the function runs.
bool isSettled(const Type& type) {
  const Cursor declaration = type.declaration();
  const std::string name = declaration.name();
  return declaration.outerNamespace() == "skepu" && (name == "HostOnly" || name == "Twins");
}

/// Whether the factory's name is written before the argument, so that no macro's body holds the
/// call.
bool isWrittenOut(const Sources& sources, const Cursor& call, const Span& argument) {
  const Cursor callee = call.children().at(0).stripped();
  const Span whole = call.span();
  return isSpelledOut(sources, callee, call.name()) && whole.holds(argument.begin) &&
         callee.place() < argument.begin && argument.end < whole.end;
}

}  // namespace

void readSites(const Unit& unit, Program& program) {
  for (const Cursor& call : unit.factoryCalls) {
    const std::vector<Cursor> arguments = call.arguments(),
                              parameters = call.referenced().arguments();
    for (std::size_t i = 0; i + 1 < parameters.size(); ++i) {  // The last has the file's options.
      const Type type = parameters[i].type();
      if (isSettled(type)) continue;
      const Span span = arguments.at(i).span();
      const auto [entry, isNew] = program.sites.try_emplace(span.begin);
      Site& site = entry->second;
      if (isNew) site.name = "the function";
      // Two arguments have one place if a macro gives both.
      site.isEditable = (isNew || (site.isEditable && site.argument == i)) &&
                        isWrittenOut(unit.sources(), call, span);
      site.span = span;
      site.argument = i;
      SiteReader reader(unit, program, site);
      type.kind() == CXType_Pointer ? reader.readPointer(arguments[i], type)
                                    : reader.readObject(type);
    }
  }
}

}  // namespace mark
