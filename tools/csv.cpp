// The times as CSV, in the form of RFC 4180.
#include "formats.hpp"
#include "text.hpp"

namespace tool {
namespace {

/// A field that a spreadsheet takes as text, whatever it holds.
std::string textField(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool isFormula = first != std::string::npos &&
                         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  std::string field = isFormula ? "\"'" : "\"";
  for (const char c : validUtf8(text)) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace

std::string asCsv(const Report& report) {
  std::string text =
      "workload,situation,size,bytes,backend,status,seconds,fastest,slowest,ran_on,note,"
      "label,machine,emulated\r\n";
  for (const WorkloadReport& one : report.workloads) {
    for (const Result& result : one.results) {
      const auto ifMeasured = [&](const std::string& field) {
        return result.isMeasured() ? field : "";
      };
      text += joined(
          {one.workload.name, nameOf(result.situation), std::to_string(result.size),
           std::to_string(one.workload.traffic(result.size).total()), nameOf(result.contender),
           nameOf(result.status), ifMeasured(exact(result.seconds)),
           ifMeasured(exact(result.fastest)), ifMeasured(exact(result.slowest)),
           ifMeasured(result.ranOn), textField(result.note), textField(report.options.label),
           textField(report.machine.headline()), report.machine.isEmulated() ? "true" : "false"},
          ",");
      text += "\r\n";
    }
  }
  return text;
}

}  // namespace tool
