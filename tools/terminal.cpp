// The report as plain text.
#include <algorithm>

#include "formats.hpp"
#include "tables.hpp"
#include "text.hpp"

namespace tool {
namespace {

std::string laidOut(const Table& table) {
  std::vector<std::vector<std::string>> lines = table.rows;
  if (!table.header.empty()) lines.insert(lines.begin(), table.header);
  std::vector<std::size_t> widths(table.alignment.size());
  for (auto& cells : lines) {
    for (std::size_t c = 0; c < cells.size(); ++c) {
      cells[c] = printable(cells[c]);
      widths[c] = std::max(widths[c], characters(cells[c]));
    }
  }

  std::string text = table.title + '\n';
  for (const std::string& note : table.notes) text.append("  ").append(note).append("\n");
  for (const auto& cells : lines) {
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const std::string padding(widths[c] - characters(cells[c]), ' ');
      text.append("  ").append(table.alignment[c] == 'r' ? padding + cells[c] : cells[c] + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string infoAsText(const Machine& machine) {
  return laidOut(machineTable(machine)) + '\n' + laidOut(availabilityTable());
}

std::string asText(const Report& report, const Summary& summary) {
  std::vector<std::string> parts;
  if (!report.options.label.empty()) parts.push_back(printable(report.options.label) + '\n');
  parts.push_back(laidOut(machineTable(report.machine)));
  parts.push_back(std::string(kTimesLegend) + '\n');
  for (const WorkloadReport& one : report.workloads) {
    for (const Situation situation : report.options.situations) {
      parts.push_back(laidOut(timesTable(report, one, situation)));
    }
  }
  for (const Table& table : summaryTables(report, summary)) parts.push_back(laidOut(table));

  std::string last = "Measured in " + duration(report.seconds) + ".";
  if (summary.faults.empty()) last += " Every result was right.";
  if (report.machine.isEmulated()) last.append(" ").append(kEmulationWarning);
  parts.push_back(last + '\n');
  return joined(parts, "\n");
}

}  // namespace tool
