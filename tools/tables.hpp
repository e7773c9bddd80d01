// The report as tables of text, which the terminal and the HTML page both show.
#pragma once

#include <string>
#include <vector>

#include "report.hpp"
#include "summary.hpp"

namespace tool {

struct Table {
  std::string title;
  std::vector<std::string> notes;
  std::string alignment;  ///< For each column, 'l' or 'r'.
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

/// What every output says when the devices are emulated.
inline constexpr const char* kEmulationWarning =
    "The devices are emulated on the host: their times say nothing about a GPU.";

/// How to read a table of times.
inline constexpr const char* kTimesLegend =
    "Times are for one call, on floats. * marks the best fixed back end. After Auto's time come "
    "its ratio to that, and where it ran.";

Table machineTable(const Machine& machine);
Table availabilityTable();
Table timesTable(const Report& report, const WorkloadReport& one, Situation situation);

/// Those that have any rows.
std::vector<Table> summaryTables(const Report& report, const Summary& summary);

}  // namespace tool
