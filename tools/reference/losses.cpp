// The losses, as docs/training.md defines them.
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "tools/reference/net.h"

namespace burro::reference {
namespace {

Array total_of(const Array& x, double divisor) { return affine(summed(x, Indices(x.size()), 1), 1 / divisor); }
Array mean_of(const Array& x) { return total_of(x, static_cast<double>(x.size())); }

double weight_of_class(double label, const nn::LossOptions& options) {
  if (options.ignored == label) return 0;
  return options.weights.empty() ? 1 : options.weights.at(static_cast<std::size_t>(label));
}

Array cross_entropy(const Array& outputs, const Batch& labels, const nn::LossOptions& options) {
  const std::size_t positions = labels.shape.size();
  const std::size_t classes = outputs.size() / labels.values.size();
  const auto place = [&](auto sample, auto, auto position) { return sample * positions + position; };
  const auto wanted = [&](auto sample, auto number, auto position) {
    const double label = labels.values[place(sample, number, position)];
    const auto own = static_cast<double>(number);
    if (options.ignored == label) return 0.0;
    return (options.weights.empty() ? 1 : options.weights.at(number)) *
           ((own == label ? 1.0 - options.label_smoothing : 0) +
            options.label_smoothing / static_cast<double>(classes));
  };
  const Array chances = log_softmax(outputs, listed(place, labels.samples(), classes, positions), labels.values.size());
  return total_of(chances * Array{listed<Values>(wanted, labels.samples(), classes, positions)},
                  -weight_of(labels, options));
}

// The Gaussian means around each of `length` places, whose windows end at the edges.
Array gaussian_means(std::size_t length, double sigma, double radius) {
  const auto weight = [&](auto from, auto to) {
    const double distance = std::abs(static_cast<double>(from) - static_cast<double>(to));
    return distance <= radius ? std::exp(-distance * distance / (2 * sigma * sigma)) : 0;
  };
  const Array weights{listed<Values>(weight, length, length)};
  const Indices places = listed([](auto, auto to) { return to; }, length, length);
  return Array{(weights * gathered(power(summed(weights, places, length), -1), places)).values()};
}

Array ms_ssim_loss(const Array& x, const Array& y, const Shape& shape) {
  constexpr double kC1 = 0.01 * 0.01;
  constexpr double kC2 = 0.03 * 0.03;
  const auto ratio = [](const Array& above, const Array& below, double constant) {
    return affine(above, 2, constant) * power(affine(below, 1, constant), -1);
  };
  Array similarity{Values(x.size(), 1)};
  for (const double sigma : {0.5, 1.0, 2.0, 4.0, 8.0}) {
    const auto blurred_across = [&](const Array& planes, std::size_t height, std::size_t width) {
      const Array means = gaussian_means(width, sigma, std::min(4 * sigma, 16.0));
      return transposed(product(planes, means, planes.size() / width, width, width), height, width);
    };
    const auto mean = [&](const Array& planes) {
      return blurred_across(blurred_across(planes, shape.height, shape.width), shape.width, shape.height);
    };
    const Array of_x = mean(x);
    const Array of_y = mean(y);
    const Array squares = of_x * of_x + of_y * of_y;
    similarity = similarity * ratio(mean(x * y) - of_x * of_y, mean(x * x + y * y) - squares, kC2);
    if (sigma == 8) similarity = similarity * ratio(of_x * of_y, squares, kC1);
  }
  return affine(mean_of(similarity), -1, 1);
}

ValueAndSlope magnitude(double x) { return {std::abs(x), x == 0 ? 0 : std::copysign(1.0, x)}; }
ValueAndSlope softplus(double x) {
  return {std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))), 1 / (1 + std::exp(-x))};
}

}  // namespace

double weight_of(const Batch& targets, const nn::LossOptions& options) {
  return std::accumulate(targets.values.begin(), targets.values.end(), 0.0,
                         [&](double total, double label) { return total + weight_of_class(label, options); });
}

Array mean_loss(std::string_view loss, const Array& outputs, const Batch& targets, const nn::LossOptions& options) {
  if (loss == "cross_entropy") return cross_entropy(outputs, targets, options);
  const Array y{targets.values};
  const Array errors = outputs - y;
  const auto huber = [delta = double{options.delta}](double error) {
    const double slope = std::clamp(error, -delta, delta);
    return ValueAndSlope{slope * (error - slope / 2), slope};
  };
  if (loss == "l1") return mean_of(mapped(errors, magnitude));
  if (loss == "l2") return mean_of(errors * errors);
  if (loss == "huber") return mean_of(mapped(errors, huber));
  if (loss == "bce") {
    return mean_of(affine(y, options.pos_weight) * mapped(affine(outputs, -1), softplus) +
                   affine(y, -1, 1) * mapped(outputs, softplus));
  }
  if (loss == "ms_ssim") return ms_ssim_loss(outputs, y, targets.shape);
  if (loss != "mix") throw std::logic_error{"the reference lacks the loss " + std::string{loss}};
  return affine(ms_ssim_loss(outputs, y, targets.shape), 0.84) + affine(mean_of(mapped(errors, magnitude)), 0.16);
}

}  // namespace burro::reference
