#include "tools/predict/scores.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "support/table.h"
#include "workunits/train/class_measures.h"

namespace burro::predict {
namespace {

// A measure that is not defined is NaN, which JSON writes as null.
std::string figure_text(double figure) { return std::isnan(figure) ? "-" : fmt::format("{:.4f}", figure); }

using Confusion = std::map<std::size_t, std::map<std::size_t, std::size_t>>;  // by true class, then by guess

std::string matrix_text(const Confusion& confusion, const std::vector<std::string>& names) {
  Table matrix{.headings = {"true \\ predicted"}};
  matrix.headings.insert(matrix.headings.end(), names.begin(), names.end());
  for (const auto& [label, guesses] : confusion) {
    std::vector<std::string>& row = matrix.rows.emplace_back(1, names[label]);
    for (std::size_t i = 0; i < names.size(); ++i)
      row.push_back(std::to_string(guesses.contains(i) ? guesses.at(i) : 0));
  }
  return matrix.text();
}

// One target's known values, each with its output.
std::vector<std::pair<float, float>> cases_of(const NumberPredictions& predictions, std::size_t target) {
  std::vector<std::pair<float, float>> cases;
  for (std::size_t at = target; at < predictions.targets.size(); at += predictions.target_names.size()) {
    if (!std::isnan(predictions.targets[at])) cases.emplace_back(predictions.targets[at], predictions.outputs[at]);
  }
  return cases;
}

struct ErrorSums {
  double count = 0;
  double absolute = 0;
  double squared = 0;

  void add(double error) {
    ++count;
    absolute += std::abs(error);
    squared += error * error;
  }
  [[nodiscard]] double mean_absolute() const { return absolute / count; }
  [[nodiscard]] double root_mean_squared() const { return std::sqrt(squared / count); }
};

constexpr std::size_t kMostShownScores = 100;

Confusion confusion_of(const ClassPredictions& predictions) {
  Confusion confusion;
  std::pair<std::size_t, std::size_t> last_place;
  std::size_t* cell = nullptr;
  for (std::size_t row = 0; row < predictions.labels.size(); ++row) {
    if (std::isnan(predictions.labels[row])) continue;
    const std::pair<std::size_t, std::size_t> place{static_cast<std::size_t>(predictions.labels[row]),
                                                    predictions.guesses[row]};
    // Neighbouring pixels mostly fall into one cell.
    if (std::exchange(last_place, place) != place || cell == nullptr) cell = &confusion[place.first][place.second];
    ++*cell;
  }
  return confusion;
}

// Empty unless there are two classes.
std::vector<std::pair<float, bool>> chances_with_truths(const ClassPredictions& predictions) {
  std::vector<std::pair<float, bool>> pairs;
  for (std::size_t row = 0; row < predictions.labels.size() && !predictions.chances_of_second.empty(); ++row) {
    const float label = predictions.labels[row];
    if (!std::isnan(label)) pairs.emplace_back(predictions.chances_of_second[row], label == 1);
  }
  return pairs;
}

}  // namespace

Scores class_scores(const ClassPredictions& predictions) {
  const std::vector<std::string>& names = predictions.class_names;
  Confusion confusion = confusion_of(predictions);
  std::map<std::size_t, ClassTally> tallies;
  ClassTally all;
  std::vector<std::pair<float, bool>> ranked = chances_with_truths(predictions);
  for (const auto& [label, guesses] : confusion) {
    for (const auto& [guess, count] : guesses) {
      tallies[guess].guessed += static_cast<double>(count);
      for (ClassTally* tally : {&tallies[label], &all}) {
        tally->known += static_cast<double>(count);
        tally->hits += label == guess ? static_cast<double>(count) : 0;
      }
    }
  }
  if (all.known == 0) return {};
  Scores scores{fmt::format("Accuracy: {:.2f}% ({} of {})\n", 100 * all.hits / all.known, all.hits, all.known),
                {{"accuracy", all.hits / all.known}}};
  Table table{.headings = {"class", "precision", "recall", "F1", "samples"}};
  if (predictions.are_pixels) table.headings = {"class", "precision", "recall", "Dice", "IoU", "pixels"};
  double mean_f1 = 0;
  double mean_iou = 0;
  for (const auto& [label, tally] : tallies) {
    const double precision = share_or_zero(tally.hits, tally.guessed);
    const double recall = share_or_zero(tally.hits, tally.known);
    table.rows.push_back({names[label], figure_text(precision), figure_text(recall), figure_text(tally.f1()),
                          fmt::format("{}", tally.known)});
    scores.json["by_class"][names[label]] = {{"precision", precision},
                                             {"recall", recall},
                                             {"f1", tally.f1()},
                                             {"samples", static_cast<std::uint64_t>(tally.known)}};
    if (predictions.are_pixels) {
      table.rows.back().insert(table.rows.back().end() - 1, figure_text(tally.iou()));
      scores.json["by_class"][names[label]].update({{"dice", tally.f1()}, {"iou", tally.iou()}});
    }
    mean_iou += tally.iou() / static_cast<double>(tallies.size());
    mean_f1 += tally.f1() / static_cast<double>(tallies.size());
    for (const auto& [guess, count] : confusion.contains(label) ? confusion[label] : Confusion::mapped_type{})
      scores.json["confusion"][names[label]][names[guess]] = count;
  }
  scores.text += names.size() > kMostShownScores ? "The confusion matrix is too wide to show; --json has it.\n"
                                                 : matrix_text(confusion, names) + table.text();
  scores.text += predictions.are_pixels ? fmt::format("Mean Dice of the classes: {}\nMean IoU of the classes: {}\n",
                                                      figure_text(mean_f1), figure_text(mean_iou))
                                        : fmt::format("Mean F1 of the classes: {}\n", figure_text(mean_f1));
  if (predictions.are_pixels) scores.json.update({{"mean_dice", mean_f1}, {"mean_iou", mean_iou}});
  scores.json["macro_f1"] = mean_f1;
  if (ranked.empty()) return scores;
  const double area = area_under_curve(std::move(ranked));
  scores.text += fmt::format("AUC: {}\n", figure_text(area));
  scores.json["auc"] = area;
  return scores;
}

Scores number_scores(const NumberPredictions& predictions) {
  const std::vector<std::string>& names = predictions.target_names;
  Scores scores;
  Table table{.headings = {"target", "mean absolute error", "root mean squared error", "R\u00b2"}};
  ErrorSums all;
  double mean_r2 = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::vector<std::pair<float, float>> cases = cases_of(predictions, i);
    double total = 0;
    for (const auto& [target, output] : cases) total += target;
    ErrorSums errors;
    ErrorSums spread;
    for (const auto& [target, output] : cases) {
      for (ErrorSums* sums : {&errors, &all}) sums->add(double{output} - target);
      spread.add(target - total / static_cast<double>(cases.size()));
    }
    const double r2 = spread.squared == 0 ? NAN : 1 - errors.squared / spread.squared;
    mean_r2 += r2 / static_cast<double>(names.size());
    table.rows.push_back({names[i], fmt::format("{:.5g}", errors.mean_absolute()),
                          fmt::format("{:.5g}", errors.root_mean_squared()), figure_text(r2)});
    scores.json["by_target"].push_back({{"name", names[i]},
                                        {"mean_absolute_error", errors.mean_absolute()},
                                        {"root_mean_squared_error", errors.root_mean_squared()},
                                        {"r2", r2}});
  }
  if (all.count == 0) return {};
  scores.json.update({{"mean_absolute_error", all.mean_absolute()},
                      {"root_mean_squared_error", all.root_mean_squared()},
                      {"r2", mean_r2}});
  scores.text = fmt::format("Mean absolute error: {:.5g}\nRoot mean squared error: {:.5g}\nR\u00b2{}: {}\n",
                            all.mean_absolute(), all.root_mean_squared(),
                            names.size() > 1 ? ", as the mean of the targets'" : "", figure_text(mean_r2));
  if (names.size() > 1 && names.size() <= kMostShownScores) scores.text += table.text();
  return scores;
}

Scores probability_scores(const NumberPredictions& predictions) {
  constexpr float kThreshold = 0.5;
  Scores scores;
  Table table{.headings = {"target", "accuracy", "F1", "AUC", "IoU"}};
  double all_hits = 0;
  double all_cases = 0;
  for (std::size_t i = 0; const std::string& name : predictions.target_names) {
    ClassTally trues;
    double hits = 0;
    std::vector<std::pair<float, bool>> ranked;
    for (const auto& [target, output] : cases_of(predictions, i++)) {
      const bool is_true = ranked.emplace_back(output, target > kThreshold).second;
      const bool says_true = output > kThreshold;
      trues = {trues.hits + (is_true && says_true ? 1 : 0), trues.known + (is_true ? 1 : 0),
               trues.guessed + (says_true ? 1 : 0)};
      hits += is_true == says_true ? 1 : 0;
    }
    const double accuracy = hits / static_cast<double>(ranked.size());
    all_hits += hits;
    all_cases += static_cast<double>(ranked.size());
    const double area = area_under_curve(std::move(ranked));
    table.rows.push_back(
        {name, figure_text(accuracy), figure_text(trues.f1()), figure_text(area), figure_text(trues.iou())});
    scores.json["by_target"].push_back({{"name", name},
                                        {"accuracy", accuracy},
                                        {"f1", trues.f1()},
                                        {"auc", area},
                                        {"dice", trues.f1()},
                                        {"iou", trues.iou()}});
  }
  if (all_cases == 0) return {};
  scores.json["accuracy"] = all_hits / all_cases;
  scores.text = fmt::format("Accuracy: {:.2f}% ({} of {})\n", 100 * all_hits / all_cases, all_hits, all_cases);
  if (table.rows.size() <= kMostShownScores) scores.text += table.text();
  return scores;
}

}  // namespace burro::predict
