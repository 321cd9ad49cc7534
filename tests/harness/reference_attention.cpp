// Attention by its definition: softmax(q k / sqrt(head size)) v, between two projections.
#include <cmath>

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
    const Matrix operands = projected(rows, tensors, layer.name + ".in_proj_");
    for (std::size_t query = 0; query < positions; ++query) rows[query] = attended_from(query, operands, layer);
    rows = projected(rows, tensors, layer.name + ".out_proj.");
    for (std::size_t i = 0; i < size; ++i) output.values.push_back(rows[i % positions][i / positions]);
  }
  return output;
}

}  // namespace burro::test
