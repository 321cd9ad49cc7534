#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "tests/harness/reference_net.h"

namespace burro::test {
namespace {

double cross_entropy(const ReferenceBatch& outputs, const ReferenceBatch& labels, const nn::LossOptions& options) {
  double total = 0;
  for (auto label = labels.values.begin(); const std::vector<double>& scores : logits_of(outputs, labels)) {
    const double highest = *std::max_element(scores.begin(), scores.end());
    double sum = 0;
    for (const double score : scores) sum += std::exp(score - highest);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double wanted = (static_cast<double>(i) == *label ? 1.0 - options.label_smoothing : 0) +
                            options.label_smoothing / static_cast<double>(scores.size());
      total += (options.weights.empty() ? 1 : options.weights.at(i)) * wanted * (highest + std::log(sum) - scores[i]);
    }
    ++label;
  }
  return total / reference_weight(labels, options);
}

double mean_of_pointwise(std::string_view loss, const ReferenceBatch& outputs, const ReferenceBatch& targets,
                         const nn::LossOptions& options) {
  double total = 0;
  for (std::size_t i = 0; const double target : targets.values) {
    const double output = outputs.values[i++];
    const double error = std::abs(output - target);
    const double chance = 1 / (1 + std::exp(-output));
    if (loss == "huber")
      total += error < options.delta ? error * error / 2 : options.delta * (error - options.delta / 2);
    if (loss == "bce") total -= options.pos_weight * target * std::log(chance) + (1 - target) * std::log(1 - chance);
  }
  return total / static_cast<double>(targets.values.size());
}

double mean_error(const ReferenceBatch& outputs, const ReferenceBatch& targets, bool squared) {
  double total = 0;
  for (std::size_t i = 0; i < targets.values.size(); ++i) {
    const double error = outputs.values[i] - targets.values[i];
    total += squared ? error * error : std::abs(error);
  }
  return total / static_cast<double>(targets.values.size());
}

// One channel of one sample.
struct PlanePair {
  const double* x;
  const double* y;
  int height;
  int width;
};

struct Similarity {
  double luminance;
  double contrast_structure;
};

// By distance from the centre, up to the radius.
std::vector<double> gaussian(double sigma, int radius) {
  std::vector<double> weights;
  for (int i = 0; i <= radius; ++i) weights.push_back(std::exp(-i * i / (2 * sigma * sigma)));
  return weights;
}

Similarity similarity(const PlanePair& planes, int row, int column, const std::vector<double>& weights) {
  constexpr double kC1 = 0.01 * 0.01;
  constexpr double kC2 = 0.03 * 0.03;
  const int radius = static_cast<int>(weights.size()) - 1;
  double total = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_squares = 0;
  double sum_products = 0;
  for (int i = std::max(row - radius, 0); i <= std::min(row + radius, planes.height - 1); ++i) {
    for (int j = std::max(column - radius, 0); j <= std::min(column + radius, planes.width - 1); ++j) {
      const double weight = weights[std::abs(i - row)] * weights[std::abs(j - column)];
      const double x = planes.x[i * planes.width + j];
      const double y = planes.y[i * planes.width + j];
      total += weight;
      sum_x += weight * x;
      sum_y += weight * y;
      sum_squares += weight * (x * x + y * y);
      sum_products += weight * x * y;
    }
  }
  const double product_of_means = (sum_x / total) * (sum_y / total);
  const double squared_means = (sum_x * sum_x + sum_y * sum_y) / (total * total);
  const double covariance = sum_products / total - product_of_means;
  const double both_variances = sum_squares / total - squared_means;
  return {(2 * product_of_means + kC1) / (squared_means + kC1), (2 * covariance + kC2) / (both_variances + kC2)};
}

double ms_ssim_loss(const ReferenceBatch& outputs, const ReferenceBatch& targets) {
  const std::array scales{gaussian(0.5, 2), gaussian(1, 4), gaussian(2, 8), gaussian(4, 16), gaussian(8, 16)};
  double total = 0;
  for (std::size_t first = 0; first < targets.values.size(); first += targets.shape.pixels()) {
    const PlanePair planes{&outputs.values[first], &targets.values[first], static_cast<int>(targets.shape.height),
                           static_cast<int>(targets.shape.width)};
    for (int pixel = 0; pixel < planes.height * planes.width; ++pixel) {
      double product = 1;
      for (const std::vector<double>& weights : scales) {
        const Similarity here = similarity(planes, pixel / planes.width, pixel % planes.width, weights);
        product *= here.contrast_structure * (&weights == &scales.back() ? here.luminance : 1);
      }
      total += product;
    }
  }
  return 1 - total / static_cast<double>(targets.values.size());
}

}  // namespace

std::vector<std::vector<double>> logits_of(const ReferenceBatch& outputs, const ReferenceBatch& labels) {
  const std::size_t positions = labels.shape.size();
  std::vector<std::vector<double>> logits(labels.values.size());
  for (std::size_t i = 0; i < outputs.values.size(); ++i)
    logits.at(i / outputs.shape.size() * positions + i % positions).push_back(outputs.values[i]);
  return logits;
}

double reference_weight(const ReferenceBatch& targets, const nn::LossOptions& options) {
  double total = 0;
  for (const double label : targets.values)
    total += options.weights.empty() ? 1 : options.weights.at(static_cast<std::size_t>(label));
  return total;
}

double reference_loss(std::string_view loss, const ReferenceBatch& outputs, const ReferenceBatch& targets,
                      const nn::LossOptions& options) {
  if (loss == "cross_entropy") return cross_entropy(outputs, targets, options);
  if (outputs.values.size() != targets.values.size()) throw std::logic_error{"outputs and targets differ in size"};
  if (loss == "huber" || loss == "bce") return mean_of_pointwise(loss, outputs, targets, options);
  if (loss == "ms_ssim") return ms_ssim_loss(outputs, targets);
  if (loss == "mix") return 0.84 * ms_ssim_loss(outputs, targets) + 0.16 * mean_error(outputs, targets, false);
  return mean_error(outputs, targets, loss == "l2");
}

}  // namespace burro::test
