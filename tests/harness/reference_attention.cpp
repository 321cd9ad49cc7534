// Attention by its definition: softmax(q k / sqrt(head size)) v, between two projections.
#include <cmath>
#include <complex>
#include <numeric>

#include "tests/harness/reference_net.h"

namespace burro::test {
namespace {

using Matrix = std::vector<std::vector<double>>;  // a row for each position

Matrix projected(const Matrix& rows, const ReferenceTensors& tensors, const std::string& prefix) {
  const std::vector<double>& weight = tensors.at(prefix + "weight");
  const std::size_t width = rows.front().size();
  const auto bias = tensors.find(prefix + "bias");
  Matrix result(rows.size(), bias != tensors.end() ? bias->second : std::vector<double>(weight.size() / width));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < weight.size(); ++i) result[row][i / width] += weight[i] * rows[row][i % width];
  }
  return result;
}

void normalize_head(std::vector<double>& head, const std::vector<double>& weight, double epsilon) {
  const double square =
      std::inner_product(head.begin(), head.end(), head.begin(), 0.0) / static_cast<double>(head.size());
  for (std::size_t i = 0; i < head.size(); ++i) head[i] *= weight.at(i) / std::sqrt(square + epsilon);
}

void rotate_head(std::vector<double>& head, double position, double base) {
  const std::size_t half = head.size() / 2;
  for (std::size_t i = 0; i < half; ++i) {
    const double angle = position * std::pow(base, -static_cast<double>(i) / static_cast<double>(half));
    const std::complex<double> point = std::complex{head[i], head[half + i]} * std::polar(1.0, angle);
    head[i] = point.real();
    head[half + i] = point.imag();
  }
}

// Gives a position's query, key and value for each head.
std::vector<double> operands_of(const std::vector<double>& projection, std::size_t position, const nn::Layer& layer,
                                const ReferenceTensors& tensors) {
  const std::size_t size = layer.input.channels / layer.groups;
  const double* first = projection.data();
  std::vector<double> operands;
  for (const std::string role : {"q", "k", "v"}) {
    const std::size_t stored = role != "q" && layer.key_heads != 0 ? layer.key_heads : layer.groups;
    for (std::size_t i = 0; i < layer.groups; ++i) {
      const double* source = first + i * stored / layer.groups * size;
      std::vector<double> head(source, source + size);
      if (role != "v" && layer.norms_heads)
        normalize_head(head, tensors.at(layer.name + "." + role + "_norm.weight"),
                       layer.epsilon != 0 ? layer.epsilon : 1e-6);
      if (role != "v" && layer.rope_base != 0) rotate_head(head, static_cast<double>(position), layer.rope_base);
      operands.insert(operands.end(), head.begin(), head.end());
    }
    first += stored * size;
  }
  return operands;
}

// A row of `operands` holds a position's query, key and value.
std::vector<double> attended_from(std::size_t query, const Matrix& operands, const nn::Layer& layer) {
  const std::size_t width = layer.input.channels;
  const std::size_t size = width / layer.groups;
  std::vector<double> sums(width);
  for (std::size_t first = 0; first < width; first += size) {
    double total = 0;
    for (std::size_t key = 0; key < (layer.is_causal ? query + 1 : operands.size()); ++key) {
      double score = 0;
      for (std::size_t i = first; i < first + size; ++i) score += operands[query][i] * operands[key][width + i];
      const double weight = std::exp(score / std::sqrt(static_cast<double>(size)));
      total += weight;
      for (std::size_t i = first; i < first + size; ++i) sums[i] += weight * operands[key][2 * width + i];
    }
    for (std::size_t i = first; i < first + size; ++i) sums[i] /= total;
  }
  return sums;
}

}  // namespace

ReferenceBatch reference_attention(const nn::Layer& layer, const ReferenceTensors& tensors,
                                   const ReferenceBatch& input) {
  const std::size_t positions = input.shape.pixels();
  const std::size_t size = input.shape.size();
  ReferenceBatch output{input.shape};
  for (std::size_t sample = 0; sample < input.samples(); ++sample) {
    Matrix rows(positions);
    for (std::size_t i = 0; i < size; ++i) rows[i % positions].push_back(input.values[sample * size + i]);
    Matrix operands = projected(rows, tensors, layer.name + ".in_proj_");
    for (std::size_t i = 0; i < positions; ++i) operands[i] = operands_of(operands[i], i, layer, tensors);
    for (std::size_t query = 0; query < positions; ++query) rows[query] = attended_from(query, operands, layer);
    rows = projected(rows, tensors, layer.name + ".out_proj.");
    for (std::size_t i = 0; i < size; ++i) output.values.push_back(rows[i % positions][i / positions]);
  }
  return output;
}

}  // namespace burro::test
