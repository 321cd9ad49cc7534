#include "tools/charts/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tools/charts/page.h"

namespace burro {
namespace {

constexpr double kChartWidth = 520;
constexpr double kChartHeight = 300;
constexpr double kPlotLeft = 72;
constexpr double kPlotRight = kChartWidth - 20;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = kChartHeight - 46;

// An axis covers the values with about five round steps.
class Axis {
 public:
  Axis(const std::vector<Series>& all, double Series::Point::*coordinate, double from, double to)
      : from_{from}, to_{to} {
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
    bool are_whole = true;
    for (const Series& series : all) {
      for (const Series::Point& point : series.points) {
        least = std::min(least, point.*coordinate);
        most = std::max(most, point.*coordinate);
        are_whole = are_whole && point.*coordinate == std::round(point.*coordinate);
      }
    }
    if (least > most) least = most = 0;
    const double span = std::max(most - least, std::max(std::abs(most), 1e-30) * 1e-3);
    const double power = std::pow(10, std::floor(std::log10(span / 5)));
    for (const double factor : {10, 5, 2, 1}) {
      if (span / (factor * power) <= 6) step_ = factor * power;
    }
    if (are_whole) step_ = std::max(step_, 1.0);
    first_ = std::floor(least / step_);
    steps_ = std::max(static_cast<int>(std::ceil(most / step_) - first_), 1);
  }

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] double tick(int number) const { return (first_ + number) * step_; }
  [[nodiscard]] double place(double value) const { return from_ + (to_ - from_) * (value / step_ - first_) / steps_; }

 private:
  double from_;
  double to_;
  double step_ = 1;
  double first_ = 0;
  int steps_ = 1;
};

std::string grid_of(const Axis& x, const Axis& y) {
  std::string svg;
  for (int i = 0; i <= y.steps(); ++i) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:.6g}</text>)",
        kPlotLeft, y.place(y.tick(i)), kPlotRight, kPlotLeft - 6, y.tick(i));
  }
  for (int i = 0; i <= x.steps(); ++i) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:.6g}</text>)", x.place(x.tick(i)),
                       kPlotBottom + 18, x.tick(i));
  }
  return svg;
}

std::string line_of(const Series& series, bool is_staircase, const Axis& x, const Axis& y) {
  constexpr std::size_t kMostPoints = 500;
  constexpr std::size_t kMostDots = 40;
  const std::size_t count = series.points.size();
  const std::size_t drawn = std::min(count, kMostPoints);
  std::string path;
  std::string dots;
  for (std::size_t i = 0; i < drawn; ++i) {
    const Series::Point& point = series.points[drawn == 1 ? 0 : i * (count - 1) / (drawn - 1)];
    const double left = x.place(point.x);
    const double top = y.place(point.y);
    path += i == 0         ? fmt::format("M{:.1f} {:.1f}", left, top)
            : is_staircase ? fmt::format("H{:.1f}V{:.1f}", left, top)
                           : fmt::format("L{:.1f} {:.1f}", left, top);
    if (count > kMostDots) continue;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{}: {:.6g}, {:.6g}</title></circle>)", left,
                        top, escaped_html(series.name), point.x, point.y);
  }
  return fmt::format(R"(<path class="line" d="{}"/>{})", path, dots);
}

std::string svg_of_boxes(const Chart& chart) {
  constexpr double kLeft = 112;
  constexpr double kRow = 24;
  Series ends;
  for (const Box& box : chart.boxes)
    ends.points.insert(ends.points.end(), {{box.quartiles.front()}, {box.quartiles.back()}});
  const Axis x{{ends}, &Series::Point::x, kLeft, kPlotRight};
  const double bottom = kPlotTop + kRow * static_cast<double>(chart.boxes.size());
  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", kChartWidth, bottom + 26,
                                escaped_html(chart.title));
  for (int i = 0; i <= x.steps(); ++i) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:.6g}</text>)",
        x.place(x.tick(i)), kPlotTop, bottom, bottom + 18, x.tick(i));
  }
  for (double middle = kPlotTop + kRow / 2; const Box& box : chart.boxes) {
    const auto at = [&](std::size_t quartile) { return x.place(box.quartiles.at(quartile)); };
    svg += fmt::format(R"(<text x="{}" y="{}" dy="4" text-anchor="end">{}</text>)", kLeft - 8, middle,
                       escaped_html(box.name));
    svg += fmt::format(
        R"(<path class="box colour0" d="M{0:.1f} {5}H{1:.1f}v-7H{3:.1f}v14H{1:.1f}v-7M{2:.1f} {6}v14M{3:.1f} {5}H{4:.1f}">)"
        "<title>{7:.3g}</title></path>",
        at(0), at(1), at(2), at(3), at(4), middle, middle - 7, fmt::join(box.quartiles, ", "));
    middle += kRow;
  }
  return svg + "</svg>";
}

}  // namespace

std::string Chart::svg() const {
  if (!boxes.empty()) return svg_of_boxes(*this);
  const Axis x{series, &Series::Point::x, kPlotLeft, kPlotRight};
  const Axis y{series, &Series::Point::y, kPlotBottom, kPlotTop};
  std::string text = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{})", kChartWidth, kChartHeight,
                                 escaped_html(title), grid_of(x, y));
  text += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (kPlotLeft + kPlotRight) / 2,
                      kChartHeight - 6, escaped_html(x_label));
  text += fmt::format(R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                      (kPlotTop + kPlotBottom) / 2, escaped_html(y_label));
  // The first series is drawn last, on top.
  for (std::size_t i = series.size(); i-- > 0;) {
    text += fmt::format(R"(<g class="colour{}">{}</g>)", i % kColours, line_of(series[i], is_staircase, x, y));
  }
  return text + "</svg>";
}

}  // namespace burro
