// The report as one page, which loads nothing and runs no script.
#include "formats.hpp"
#include "markup.hpp"
#include "tables.hpp"

namespace tool {
namespace {

constexpr const char* kHead = R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1300px; margin: 2em auto; padding: 0 1em; }
h1, p { overflow-wrap: anywhere; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #8886; }
svg { max-width: 100%; height: auto; border: 1px solid #8886; border-radius: 8px; }
.conclusion { font-size: 19px; }
.plots { display: grid; gap: 1em; grid-template-columns: repeat(auto-fit, minmax(min(480px, 100%), 1fr)); }
figure { margin: 0; min-width: 0; }
figure:has([open]) { grid-column: 1 / -1; }
summary { cursor: pointer; }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: 14px; }
th, td { padding: .15em .7em; border-bottom: 1px solid #8883; white-space: nowrap; }
.l { text-align: left; }
.r { text-align: right; font-variant-numeric: tabular-nums; }
.warning { padding: .6em 1em; border-left: 4px solid #d55e00; background: #d55e0022; }
</style>
)";

std::string rowOf(const Table& table, const std::vector<std::string>& cells, const char* tag) {
  std::string markup;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    markup += textElement(tag, {{"class", table.alignment.substr(c, 1)}}, cells[c]);
  }
  return element("tr", {}, markup);
}

std::string gridOf(const Table& table) {
  std::string rows = table.header.empty() ? "" : rowOf(table, table.header, "th");
  for (const auto& cells : table.rows) rows += rowOf(table, cells, "td");
  return element("table", {}, rows);
}

std::string sectionOf(const Table& table) {
  std::string markup = textElement("h2", {}, table.title);
  for (const std::string& note : table.notes) markup += textElement("p", {}, note);
  return markup + gridOf(table);
}

/// A plot of each workload, with its times folded away beneath it.
std::string plotsOf(const Report& report, Situation situation) {
  std::string figures;
  for (const WorkloadReport& one : report.workloads) {
    const std::string times = textElement("summary", {}, "The times") +
                              textElement("p", {}, kTimesLegend) +
                              gridOf(timesTable(report, one, situation));
    figures +=
        element("figure", {}, asPlot(report, one, situation) + element("details", {}, times));
  }
  return textElement("h2", {}, "When " + descriptionOf(situation)) +
         element("div", {{"class", "plots"}}, figures);
}

}  // namespace

std::string asHtml(const Report& report, const Summary& summary) {
  const std::string title = report.options.label.empty() ? "skepu-bench" : report.options.label;
  std::string body = textElement("h1", {}, title) +
                     textElement("p", {}, report.machine.headline()) +
                     textElement("p", {{"class", "conclusion"}}, conclusionOf(report, summary));
  if (report.machine.isEmulated()) {
    body += textElement("p", {{"class", "warning"}}, kEmulationWarning);
  }
  for (const Situation situation : report.options.situations) body += plotsOf(report, situation);
  for (const Table& table : summaryTables(report, summary)) body += sectionOf(table);
  body += sectionOf(machineTable(report.machine));

  const std::string head = element("head", {}, kHead + textElement("title", {}, title));
  return "<!DOCTYPE html>\n" + element("html", {{"lang", "en"}}, head + element("body", {}, body));
}

}  // namespace tool
