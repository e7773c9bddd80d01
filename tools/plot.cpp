// Time against size, on logarithmic axes, as SVG.
#include <algorithm>
#include <array>
#include <cmath>

#include "formats.hpp"
#include "markup.hpp"

namespace tool {
namespace {

constexpr double kWidth = 720, kHeight = 440;
constexpr double kLeft = 76, kRight = 556, kTop = 72, kBottom = 388;

// The plot has a white ground of its own, so these suit a dark page as well as a light one.
constexpr const char* kInk = "#1f2328";
constexpr const char* kFaintInk = "#59636e";
constexpr const char* kGrid = "#e4e7eb";

struct Pen {
  const char* colour;
  const char* dashes;
  double width;
};

/// Okabe and Ito's colours, which colour-blind readers can tell apart. `Auto` is dashed, since it
/// should lie on top of another line.
Pen penOf(Contender contender) {
  constexpr std::array<Pen, kContenders.size()> kPens = {{{"#e69f00", "none", 2.5},
                                                          {"#0072b2", "none", 2.5},
                                                          {"#009e73", "none", 2.5},
                                                          {"#56b4e9", "none", 2.5},
                                                          {"#cc79a7", "none", 2.5},
                                                          {"#d55e00", "2 3", 2},
                                                          {"#000000", "7 5", 1.6}}};
  return kPens.at(static_cast<std::size_t>(contender));
}

/// From one whole power of ten to another.
class Axis {
 public:
  Axis(double least, double most, double from, double to)
      : first_(static_cast<int>(std::floor(std::log10(least)))),
        last_(std::max(first_ + 1, static_cast<int>(std::ceil(std::log10(most))))),
        from_(from),
        to_(to) {}

  int firstPower() const { return first_; }
  int lastPower() const { return last_; }
  double at(double value) const {
    return from_ + (to_ - from_) * (std::log10(value) - first_) / (last_ - first_);
  }

 private:
  int first_, last_;
  double from_, to_;
};

std::string pixels(double value) { return fixed(value, 1); }

std::string label(double x, double y, const char* anchor, const std::string& text,
                  const char* colour = kInk) {
  return textElement(
      "text", {{"x", pixels(x)}, {"y", pixels(y)}, {"text-anchor", anchor}, {"fill", colour}},
      text);
}

std::string point(double x, double y) { return pixels(x) + ',' + pixels(y) + ' '; }

std::string line(const std::string& points, const Pen& pen) {
  return element("polyline", {{"points", points},
                              {"fill", "none"},
                              {"stroke", pen.colour},
                              {"stroke-width", pixels(pen.width)},
                              {"stroke-dasharray", pen.dashes}});
}

/// 10^power in units that grow by thousands from 10^lowest.
std::string tick(int power, int lowest, const std::vector<std::string>& units) {
  const int unit = std::clamp((power - lowest) / 3, 0, static_cast<int>(units.size()) - 1);
  return significant(std::pow(10, power - lowest - 3 * unit), 6) +
         units[static_cast<std::size_t>(unit)];
}

std::string axes(const Axis& sizes, const Axis& times) {
  constexpr Pen kGridPen = {kGrid, "none", 1};
  std::string markup;
  for (int power = sizes.firstPower(); power <= sizes.lastPower(); ++power) {
    const double x = sizes.at(std::pow(10, power));
    markup += line(point(x, kTop) + point(x, kBottom), kGridPen);
    markup += label(x, kBottom + 18, "middle", tick(power, 0, {"", " k", " M", " G"}), kFaintInk);
  }
  for (int power = times.firstPower(); power <= times.lastPower(); ++power) {
    const double y = times.at(std::pow(10, power));
    markup += line(point(kLeft, y) + point(kRight, y), kGridPen);
    markup +=
        label(kLeft - 8, y + 4, "end", tick(power, -9, {" ns", " µs", " ms", " s"}), kFaintInk);
  }
  markup += label((kLeft + kRight) / 2, kBottom + 39, "middle", "elements (floats)");
  return markup + element("g", {{"transform", "rotate(-90)"}},
                          label(-(kTop + kBottom) / 2, 19, "middle", "time of a call"));
}

std::string curve(const std::vector<Result>& results, Contender contender, const Axis& sizes,
                  const Axis& times) {
  const Pen pen = penOf(contender);
  std::string points, dots;
  for (const Result& result : results) {
    if (result.contender != contender) continue;
    const double x = sizes.at(static_cast<double>(result.size));
    const double y = times.at(result.seconds);
    points += point(x, y);
    const std::string tip = nameOf(contender) + ", " + grouped(result.size) + ": " +
                            duration(result.seconds) + " on " + result.ranOn;
    dots += element("circle",
                    {{"cx", pixels(x)},
                     {"cy", pixels(y)},
                     {"r", pixels(pen.width + 0.7)},
                     {"fill", pen.colour}},
                    textElement("title", {}, tip));
  }
  return line(points, pen) + dots;
}

std::string legend(const std::vector<Contender>& contenders) {
  std::string markup;
  double y = kTop + 8;
  for (const Contender contender : contenders) {
    markup += line(point(kRight + 16, y) + point(kRight + 42, y), penOf(contender));
    markup += label(kRight + 48, y + 4, "start", nameOf(contender));
    markup += element("g", {{"font-size", "11"}},
                      label(kRight + 48, y + 18, "start", descriptionOf(contender), kFaintInk));
    y += 40;
  }
  return markup;
}

}  // namespace

std::string asPlot(const Report& report, const WorkloadReport& one, Situation situation) {
  const std::string title = one.workload.name + " (" + one.workload.description + ")";
  const std::string machine =
      (report.machine.isEmulated() ? "EMULATED DEVICES, no GPU: " : "") + report.machine.headline();
  std::string markup = textElement("title", {}, title + ", " + nameOf(situation));
  markup += element("rect", {{"width", "100%"}, {"height", "100%"}, {"rx", "8"}, {"fill", "#fff"}});
  markup +=
      element("g", {{"font-size", "15"}, {"font-weight", "bold"}}, label(14, 23, "start", title));
  markup += label(14, 41, "start", nameOf(situation) + ": " + descriptionOf(situation));
  markup += label(14, 57, "start", machine, kFaintInk);

  std::vector<Result> results = one.results;
  std::erase_if(results, [&](const Result& result) {
    return result.situation != situation || !result.isMeasured();
  });
  if (results.empty()) {
    markup += label(kWidth / 2, kHeight / 2, "middle", "not measured");
  } else {
    const auto [fastest, slowest] = std::ranges::minmax(results, {}, &Result::seconds);
    const Axis times(fastest.seconds, slowest.seconds, kBottom, kTop);
    const Axis sizes(static_cast<double>(results.front().size),
                     static_cast<double>(results.back().size), kLeft, kRight);
    markup += axes(sizes, times) + legend(report.options.contenders);
    for (const Contender contender : report.options.contenders) {
      markup += curve(results, contender, sizes, times);
    }
  }
  return element("svg",
                 {{"xmlns", "http://www.w3.org/2000/svg"},
                  {"viewBox", "0 0 " + exact(kWidth) + ' ' + exact(kHeight)},
                  {"width", exact(kWidth)},
                  {"height", exact(kHeight)},
                  {"role", "img"},
                  {"font-family", "system-ui, sans-serif"},
                  {"font-size", "12"}},
                 markup);
}

}  // namespace tool
