// The forms in which a report is given, each from a file of its own.
#pragma once

#include <string>

#include "report.hpp"
#include "summary.hpp"

namespace tool {

std::string infoAsText(const Machine& machine);
std::string asText(const Report& report, const Summary& summary);
std::string asJson(const Report& report, const Summary& summary);
std::string asCsv(const Report& report);
std::string asHtml(const Report& report, const Summary& summary);

/// One sentence on where the GPU wins, or without one the threads, and on how well `Auto` chooses.
std::string conclusionOf(const Report& report, const Summary& summary);

/// An <svg> element that stands alone as a file, too.
std::string asPlot(const Report& report, const WorkloadReport& one, Situation situation);

}  // namespace tool
