#include "workunits/train/checks/leaks.h"

#include <fmt/core.h>

#include <algorithm>

#include "nn/graph/layer_type.h"
#include "support/text.h"

namespace burro {
namespace {

constexpr std::uint64_t kLeastEvidence = 20;  // values; fewer may agree by chance

// The length of the sequences in a sample, if the targets have a value for each of its own. An image has none.
std::uint64_t sequence_length(const TrainUnit& unit) {
  const auto& [x, y] = unit.data.train;
  if (!y || !y->has_values() || y->shape.size() != x.shape.size()) return 0;
  if (unit.data_needs().takes_tokens) return x.shape.size();
  if (unit.data_needs().are_labels || x.shape.height > 1) return 0;
  return x.shape.width > 1 ? x.shape.width : x.shape.channels;
}

// Whether nine targets in ten are the input so many places on. Only places count at which that input is not the present
// one, so padding proves nothing. The first values of the data stand for all.
bool are_targets_ahead(const TrainUnit& unit, std::uint64_t places) {
  constexpr std::uint64_t kMostValues = 1 << 18;
  const Samples& x = unit.data.train.x;
  const Samples& y = unit.data.train.y.value();
  const std::uint64_t length = sequence_length(unit);
  if (places >= length) return false;
  std::uint64_t counted = 0;
  std::uint64_t equal = 0;
  for (std::uint64_t i = 0; i < std::min(x.count * x.shape.size(), kMostValues); ++i) {
    if (i % length + places >= length || x.value(i + places) == x.value(i) || unit.ignores(y.value(i))) continue;
    ++counted;
    equal += y.value(i) == x.value(i + places) ? 1 : 0;
  }
  return counted >= kLeastEvidence && 10 * equal >= 9 * counted;
}

bool predicts_later_inputs(const TrainUnit& unit) {
  constexpr std::uint64_t kMostPlaces = 64;
  if (unit.data.context != 0) return true;
  for (std::uint64_t places = 1; places < std::min(sequence_length(unit), kMostPlaces + 1); ++places) {
    if (are_targets_ahead(unit, places)) return true;
  }
  return false;
}

void refuse_looking_ahead(const TrainUnit& unit) {
  const bool is_flat = unit.net.input().pixels() == 1;
  for (std::size_t i = 0; i < unit.net.layers().size(); ++i) {
    const nn::Layer& layer = unit.net.layers()[i];
    const bool sees_all =
        is_flat && layer.input.size() > 1 && !unit.data_needs().takes_tokens && nn::has_tensors(layer);
    if (!sees_all && !(layer.input.pixels() > 1 && layer.type->looks_ahead(layer))) continue;
    if (!predicts_later_inputs(unit)) return;
    throw UnsoundUnitError{
        fmt::format("{}{}, sees the {} that the net is to predict; {}",
                    unit.data.context != 0 ? "" : R"("y" is "x" moved on, so )", unit.net.label(i),
                    unit.data.is_text()              ? "bytes"
                    : unit.data_needs().takes_tokens ? "tokens"
                                                     : "values",
                    unit.data_needs().takes_tokens
                        ? "use attention or convolutions with {causal}, and layers that work position by position"
                        : R"(let "y" hold only the values after those of "x", or use attention with {causal})")};
  }
}

// Some libraries move the labels on by themselves, so their users store the tokens twice. A net that narrows the
// sequence is an autoencoder.
void refuse_unmoved_tokens(const TrainUnit& unit) {
  const auto& [x, y] = unit.data.train;
  const auto narrows = [&](const nn::Layer& layer) { return layer.output.pixels() < unit.net.input().pixels(); };
  if (!y || !unit.data_needs().takes_tokens || !unit.data_needs().are_labels || sequence_length(unit) < 2 ||
      std::ranges::any_of(unit.net.layers(), narrows))
    return;
  std::uint64_t counted = 0;
  for (std::uint64_t i = 0; i < x.count * x.shape.size(); ++i) {
    if (unit.ignores(y->value(i))) continue;
    if (y->value(i) != x.value(i)) return;
    ++counted;
  }
  if (counted >= kLeastEvidence)
    throw UnsoundUnitError{
        R"("y" holds the very tokens of "x", so the net would only copy them; move "y" on by one token)"};
}

// An input of yes and no may truly settle the answer.
bool is_copy_of_target(const Samples& x, std::uint64_t input, const Samples& y, std::uint64_t target) {
  std::set<float> values;
  for (std::uint64_t sample = 0; sample < x.count; ++sample) {
    const float value = x.value(sample * x.shape.size() + input);
    if (value != y.value(sample * y.shape.size() + target)) return false;
    if (values.size() < 3) values.insert(value);
  }
  return values.size() == 3 && x.count >= kLeastEvidence;
}

// A table whose targets are as many as its inputs may be meant for an autoencoder.
void refuse_copied_columns(const DataSet& data) {
  const auto& [x, y] = data.train;
  if (!data.columns || !y || (y->shape.size() > 1 && y->shape.size() == x.shape.size())) return;
  for (std::uint64_t input = 0; const InputColumn& column : data.columns->inputs) {
    for (std::uint64_t target = 0; column.categories.empty() && target < y->shape.size(); ++target) {
      if (!is_copy_of_target(x, input, *y, target)) continue;
      throw UnsoundUnitError{fmt::format(
          R"(the input in column {}{} is a copy of what the net is to predict; name it in "ignore" of "data")",
          column.source.number, column.source.heading.empty() ? "" : ", " + excerpt(column.source.heading) + ",")};
    }
    input += column.width();
  }
}

}  // namespace

bool is_language_model(const TrainUnit& unit) {
  return unit.data_needs().takes_tokens && unit.data_needs().are_labels && predicts_later_inputs(unit);
}

void refuse_leaks(const TrainUnit& unit) {
  refuse_looking_ahead(unit);
  if (unit.data.context == 0) refuse_unmoved_tokens(unit);
  refuse_copied_columns(unit.data);
}

}  // namespace burro
