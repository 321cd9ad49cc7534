#include "tests/harness/reference_net.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace burro::test {
namespace {

using Values = std::vector<double>;

constexpr double kEpsilon = 1e-5;

struct Place {
  std::size_t sample;
  std::size_t channel;
  std::size_t row;
  std::size_t column;
};

double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double tanh_gelu(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

class ReferenceLayer {
 public:
  ReferenceLayer(const nn::Layer& layer, const ReferenceTensors& tensors, const ReferenceBatch& input)
      : layer_{layer}, tensors_{tensors}, input_{input} {}

  // By the definition of the transform.
  [[nodiscard]] ReferenceBatch spectrum() const {
    const bool is_flat = input_.shape.pixels() == 1;
    const std::size_t length = is_flat ? input_.shape.channels : input_.shape.width;
    return output([&](const Place& place) {
      std::complex<double> sum;
      for (std::size_t t = 0; t < length; ++t) {
        const double value =
            is_flat ? input_.at(place.sample, t, 0, 0) : input_.at(place.sample, place.channel, place.row, t);
        const auto steps = static_cast<double>(t * (is_flat ? place.channel : place.column) % length);
        sum += value * std::polar(1.0, -2 * std::numbers::pi * steps / static_cast<double>(length));
      }
      return std::norm(sum);
    });
  }

  [[nodiscard]] ReferenceBatch dense() const {
    const Values& weight = tensor("weight");
    const std::size_t inputs = input_.shape.size();
    return output([&](const Place& place) {
      double sum = bias(place.channel);
      for (std::size_t i = 0; i < inputs; ++i) {
        sum += weight.at(place.channel * inputs + i) * input_.values.at(place.sample * inputs + i);
      }
      return sum;
    });
  }

  [[nodiscard]] ReferenceBatch convolution() const {
    const Values& weight = layer_.is_tied ? tensors_.at("embed1.weight") : tensor("weight");
    const std::size_t filter_size = weight.size() / layer_.outputs;
    return output([&](Place place) {
      double sum = bias(place.channel);
      std::size_t next_weight = place.channel * filter_size;
      const std::size_t channels = input_.shape.channels / layer_.groups;
      const std::size_t first = place.channel / (layer_.outputs / layer_.groups) * channels;
      for (place.channel = first; place.channel < first + channels; ++place.channel) {
        for (const double value : window(place, layer_.window)) sum += weight.at(next_weight++) * value;
      }
      return sum;
    });
  }

  // Each input whose window covers the place adds to it.
  [[nodiscard]] ReferenceBatch transposed_convolution() const {
    const std::size_t height = layer_.window.height;
    const std::size_t width = layer_.window.width;
    return output([&](const Place& place) {
      double sum = bias(place.channel);
      for (std::size_t i = 0; i < input_.shape.size(); ++i) {
        const std::size_t channel = i / input_.shape.pixels();
        const std::size_t row = i / input_.shape.width % input_.shape.height;
        const std::size_t down = place.row + layer_.padding.height - row * layer_.stride.height;
        const std::size_t across = place.column + layer_.padding.width - i % input_.shape.width * layer_.stride.width;
        if (down >= height || across >= width) continue;
        sum += tensor("weight").at(((channel * layer_.outputs + place.channel) * height + down) * width + across) *
               input_.values.at(place.sample * input_.shape.size() + i);
      }
      return sum;
    });
  }

  [[nodiscard]] ReferenceBatch max_pool(Extent extent) const {
    return output([&](const Place& place) {
      const Values values = window(place, extent, -HUGE_VAL);
      return *std::max_element(values.begin(), values.end());
    });
  }

  [[nodiscard]] ReferenceBatch average_pool(Extent extent) const {
    return output([&](const Place& place) { return mean_of(window(place, extent)); });
  }

  [[nodiscard]] ReferenceBatch activation(const std::function<double(double)>& function) const {
    return output([&](const Place& place) { return function(input_at(place)); });
  }

  // A branch of one position is spread over all.
  [[nodiscard]] ReferenceBatch combined(const std::vector<ReferenceBatch>& values, bool multiplies) const {
    return output([&](const Place& place) {
      double result = multiplies ? 1 : 0;
      for (const nn::ValueId id : layer_.inputs) {
        const ReferenceBatch& branch = values.at(id);
        const double value =
            branch.at(place.sample, place.channel, place.row % branch.shape.height, place.column % branch.shape.width);
        result = multiplies ? result * value : result + value;
      }
      return result;
    });
  }

  [[nodiscard]] ReferenceBatch concatenated(const std::vector<ReferenceBatch>& values) const {
    return output([&](Place place) {
      auto branch = layer_.inputs.begin();
      while (place.channel >= values.at(*branch).shape.channels) place.channel -= values.at(*branch++).shape.channels;
      return values.at(*branch).at(place.sample, place.channel, place.row, place.column);
    });
  }

  [[nodiscard]] ReferenceBatch enlarged() const {
    return output([&](const Place& place) {
      return input_.at(place.sample, place.channel, place.row / layer_.stride.height,
                       place.column / layer_.stride.width);
    });
  }

  [[nodiscard]] ReferenceBatch embedded() const {
    return output([&](const Place& place) {
      const auto token = static_cast<std::size_t>(input_.at(place.sample, 0, place.row, place.column));
      return tensor("weight").at(token * layer_.outputs + place.channel);
    });
  }

  [[nodiscard]] ReferenceBatch with_positions() const {
    return output([&](const Place& place) {
      return input_at(place) + tensor("weight").at(position_of(place) * input_.shape.channels + place.channel);
    });
  }

  [[nodiscard]] ReferenceBatch layer_norm() const {
    return normalized([&](const Place& place) { return place.sample * input_.shape.pixels() + position_of(place); });
  }

  [[nodiscard]] ReferenceBatch rms_norm() const {
    return output([&](const Place& place) {
      Values squares;
      for (std::size_t channel = 0; channel < input_.shape.channels; ++channel)
        squares.push_back(std::pow(input_.at(place.sample, channel, place.row, place.column), 2));
      return input_at(place) / std::sqrt(mean_of(squares) + epsilon_or(1e-6)) * tensor("weight").at(place.channel);
    });
  }

  [[nodiscard]] ReferenceBatch group_norm() const {
    return normalized([&](const Place& place) {
      return place.sample * layer_.groups + place.channel * layer_.groups / input_.shape.channels;
    });
  }

  [[nodiscard]] ReferenceBatch prelu() const {
    const Values& slope = tensor("weight");
    return output([&](const Place& place) {
      const double x = input_at(place);
      return x > 0 ? x : slope.at(place.channel) * x;
    });
  }

  [[nodiscard]] ReferenceBatch batch_norm(bool uses_batch) const {
    const Values mean = uses_batch ? channel_means(input_) : tensor("running_mean");
    const auto centred = [&](const Place& place) { return input_at(place) - mean.at(place.channel); };
    const Values variance =
        uses_batch ? channel_means(output([&](const Place& place) { return centred(place) * centred(place); }))
                   : tensor("running_var");
    const Values& weight = tensor("weight");
    return output([&](const Place& place) {
      return centred(place) / std::sqrt(variance.at(place.channel) + kEpsilon) * weight.at(place.channel) +
             bias(place.channel);
    });
  }

 private:
  // Values with the same key are normalised together.
  [[nodiscard]] ReferenceBatch normalized(const std::function<std::size_t(const Place&)>& key_of) const {
    const Values keys = output([&](const Place& place) { return static_cast<double>(key_of(place)); }).values;
    const std::size_t slices = static_cast<std::size_t>(keys.back()) + 1;
    const double share = static_cast<double>(slices) / static_cast<double>(keys.size());
    Values means(slices);
    Values variances(slices);
    for (std::size_t i = 0; i < keys.size(); ++i)
      means.at(static_cast<std::size_t>(keys[i])) += share * input_.values[i];
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto key = static_cast<std::size_t>(keys[i]);
      variances.at(key) += share * std::pow(input_.values[i] - means[key], 2);
    }
    const Values& weight = tensor("weight");
    return output([&](const Place& place) {
      const std::size_t key = key_of(place);
      return (input_at(place) - means[key]) / std::sqrt(variances[key] + epsilon_or(kEpsilon)) *
                 weight.at(place.channel) +
             bias(place.channel);
    });
  }

  [[nodiscard]] double epsilon_or(double usual) const { return layer_.epsilon != 0 ? layer_.epsilon : usual; }

  [[nodiscard]] std::size_t position_of(const Place& place) const {
    return place.row * input_.shape.width + place.column;
  }

  [[nodiscard]] ReferenceBatch output(const std::function<double(const Place&)>& value_at) const {
    const Shape shape = layer_.output;
    ReferenceBatch batch{shape};
    for (std::size_t sample = 0; sample < input_.samples(); ++sample) {
      for (std::size_t channel = 0; channel < shape.channels; ++channel) {
        for (std::size_t pixel = 0; pixel < shape.pixels(); ++pixel) {
          batch.values.push_back(value_at({sample, channel, pixel / shape.width, pixel % shape.width}));
        }
      }
    }
    return batch;
  }

  // The inputs of one channel that an output's pixel sees, row by row.
  [[nodiscard]] Values window(const Place& place, Extent extent, double padding = 0) const {
    const std::size_t before =
        layer_.is_causal ? (extent.width - std::size_t{1}) * layer_.dilation.width : layer_.padding.width;
    Values values;
    for (std::size_t down = 0; down < extent.height; ++down) {
      for (std::size_t across = 0; across < extent.width; ++across) {
        // Before the first row or column, these wrap round to beyond the last.
        const std::size_t row =
            place.row * layer_.stride.height + down * layer_.dilation.height - layer_.padding.height;
        const std::size_t column = place.column * layer_.stride.width + across * layer_.dilation.width - before;
        const bool is_inside = row < input_.shape.height && column < input_.shape.width;
        values.push_back(is_inside ? input_.at(place.sample, place.channel, row, column) : padding);
      }
    }
    return values;
  }

  static Values channel_means(const ReferenceBatch& batch) {
    const auto count = static_cast<double>(batch.samples() * batch.shape.pixels());
    Values means(batch.shape.channels);
    for (std::size_t i = 0; i < batch.values.size(); ++i) {
      means[i / batch.shape.pixels() % batch.shape.channels] += batch.values[i] / count;
    }
    return means;
  }

  [[nodiscard]] double input_at(const Place& place) const {
    return input_.at(place.sample, place.channel, place.row, place.column);
  }
  [[nodiscard]] const Values& tensor(const char* part) const { return tensors_.at(layer_.name + "." + part); }
  [[nodiscard]] double bias(std::size_t channel) const { return layer_.has_bias ? tensor("bias").at(channel) : 0; }

  const nn::Layer& layer_;
  const ReferenceTensors& tensors_;
  const ReferenceBatch& input_;
};

std::map<std::string_view, std::function<double(double)>> activations_of(const nn::Layer& layer) {
  return {{"relu", [](double x) { return x > 0 ? x : 0; }},
          {"hardtanh", [](double x) { return std::clamp(x, 0.0, 6.0); }},
          {"lrelu", [&](double x) { return x > 0 ? x : layer.amount * x; }},
          {"elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
          {"gelu",
           [&](double x) { return layer.uses_tanh ? tanh_gelu(x) : x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
          {"silu", [](double x) { return x / (1 + std::exp(-x)); }},
          {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
          {"tanh", [](double x) { return std::tanh(x); }},
          {"scaledtanh", [](double x) { return 1.7159 * std::tanh(0.66667 * x); }}};
}

ReferenceBatch forward_layer(const nn::Layer& layer, std::size_t index, const ReferenceTensors& tensors,
                             const std::vector<ReferenceBatch>& values, const ReferenceMode& mode) {
  const ReferenceBatch& input = values.at(layer.inputs.front());
  const ReferenceLayer reference{layer, tensors, input};
  const Extent whole{input.shape.height, input.shape.width};
  const std::string_view type = layer.type->traits.stem;
  const auto activations = activations_of(layer);
  if (activations.contains(type)) return reference.activation(activations.at(type));
  const std::map<std::string_view, ReferenceBatch (ReferenceLayer::*)() const> without_arguments{
      {"dense", &ReferenceLayer::dense},
      {"conv", &ReferenceLayer::convolution},
      {"prelu", &ReferenceLayer::prelu},
      {"spectrum", &ReferenceLayer::spectrum},
      {"upsample", &ReferenceLayer::enlarged},
      {"embed", &ReferenceLayer::embedded},
      {"pos", &ReferenceLayer::with_positions},
      {"ln", &ReferenceLayer::layer_norm},
      {"gn", &ReferenceLayer::group_norm},
      {"rms", &ReferenceLayer::rms_norm},
      {"convt", &ReferenceLayer::transposed_convolution}};
  if (without_arguments.contains(type)) return (reference.*without_arguments.at(type))();
  if (type == "maxpool" || type == "gmp") return reference.max_pool(type == "gmp" ? whole : layer.window);
  if (type == "avgpool" || type == "gap") return reference.average_pool(type == "gap" ? whole : layer.window);
  if (type == "bn") return reference.batch_norm(mode.training && !mode.frozen.contains(layer.name));
  if (type == "add" || type == "mul") return reference.combined(values, type == "mul");
  if (type == "cat") return reference.concatenated(values);
  if (type == "attn") return reference_attention(layer, tensors, input);
  if (type != "drop" && !layer.type->traits.augments) throw std::logic_error{"the reference lacks " + layer.name};
  if (!mode.random_layer) throw std::logic_error{"the reference needs a random_layer for " + layer.name};
  return mode.random_layer(index, input);
}

}  // namespace

ReferenceTensors reference_tensors(const ModelFile& model) {
  ReferenceTensors tensors;
  for (const auto& [name, tensor] : model.tensors) tensors[name].assign(tensor.values.begin(), tensor.values.end());
  return tensors;
}

ReferenceBatch reference_forward(const nn::Graph& net, const ReferenceTensors& tensors, ReferenceBatch batch,
                                 const ReferenceMode& mode) {
  if (batch.shape != net.input()) throw std::logic_error{"the net cannot take " + batch.shape.text()};
  std::vector<ReferenceBatch> values{std::move(batch)};
  for (const nn::Layer& layer : net.layers())
    values.push_back(forward_layer(layer, values.size() - 1, tensors, values, mode));
  return values.back();
}

}  // namespace burro::test
