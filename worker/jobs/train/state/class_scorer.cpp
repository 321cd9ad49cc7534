#include "worker/jobs/train/state/class_scorer.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "workunits/result.h"

namespace burro::train {
namespace {

// Where a position of the output lies among the stored labels. In a test, each crop takes the middle.
std::uint64_t stored_position(const TrainUnit& unit, std::size_t moving_layers, std::uint64_t position) {
  const std::span moves = std::span{unit.net.layers()}.first(moving_layers);
  if (moves.empty()) return position;
  std::uint64_t row = position / moves.back().output.width;
  std::uint64_t column = position % moves.back().output.width;
  for (const nn::Layer& layer : moves) {
    row += (layer.input.height - layer.output.height) / 2;
    column += (layer.input.width - layer.output.width) / 2;
  }
  return row * moves.front().input.width + column;
}

}  // namespace

std::array<std::string, 2> class_score_names(const TrainUnit& unit) {
  if (unit.data.labels_positions()) return {"dice", "iou"};
  return {"f1", "auc"};
}

ClassScorer::ClassScorer(const TrainUnit& unit)
    : unit_{unit},
      output_{unit.data.labels_positions() ? unit.net.output()
                                           : Shape{static_cast<std::uint32_t>(unit.net.output().size())}},
      is_binary_{unit.loss->traits.takes_probabilities && output_.size() == 1},
      tallies_(is_binary_ ? 2 : output_.channels),
      ranked_(unit.data.labels_positions() ? 0 : tallies_.size()) {}

void ClassScorer::add(const Samples& labels, std::uint64_t sample, std::span<const float> outputs) {
  const std::size_t moving_layers = unit_.layers_that_move_targets();
  const std::uint64_t pixels = output_.pixels();
  std::vector<float> logits;
  std::vector<float> targets;
  for (std::uint64_t position = 0; position < pixels; ++position) {
    const std::uint64_t first = sample * labels.shape.size() + stored_position(unit_, moving_layers, position);
    logits.assign(is_binary_ ? 1 : 0, 0);
    for (std::uint64_t i = 0; i < output_.channels; ++i) logits.push_back(outputs[i * pixels + position]);
    if (is_binary_) {
      add_class(labels.value(first) > 0.5F ? 1 : 0, logits);
    } else if (unit_.loss->traits.takes_labels) {
      add_class(labels.value(first), logits);
    } else {
      targets.clear();
      for (std::uint64_t i = 0; i < output_.channels; ++i)
        targets.push_back(labels.value(first + i * (labels.shape.size() / output_.channels)));
      add_answers(targets, logits);
    }
  }
}

// Each class is ranked against all others by the logarithm of its odds, which unlike a probability never rounds to 1.
void ClassScorer::add_class(float label, std::vector<float>& logits) {
  if (unit_.ignores(label)) return;
  const auto truth = static_cast<std::size_t>(label);
  const auto guess = static_cast<std::size_t>(std::ranges::max_element(logits) - logits.begin());
  ++tallies_.at(truth).known;
  ++tallies_[guess].guessed;
  tallies_[truth].hits += guess == truth ? 1 : 0;
  if (ranked_.empty()) return;
  const float largest = std::exchange(logits[guess], -0x1p100F);
  const float second = std::ranges::max(logits);
  double others = 0;  // as a multiple of exp(second)
  for (const float logit : logits) others += nn::exponential(std::max(logit - second, -80.0F));
  const double share = others * nn::exponential(std::max(second - largest, -80.0F));
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const double rest = i == guess ? others : 1 + share - nn::exponential(std::max(logits[i] - largest, -80.0F));
    const float lead = i == guess ? largest - second : logits[i] - largest;
    ranked_[i].emplace_back(lead - nn::logarithm(static_cast<float>(rest)), i == truth);
  }
}

void ClassScorer::add_answers(std::span<const float> targets, std::span<const float> logits) {
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const bool is_true = targets[i] > 0.5F;
    tallies_[i].known += is_true ? 1 : 0;
    tallies_[i].guessed += logits[i] > 0 ? 1 : 0;
    tallies_[i].hits += is_true && logits[i] > 0 ? 1 : 0;
    if (!ranked_.empty()) ranked_[i].emplace_back(logits[i], is_true);
  }
}

void ClassScorer::write_to(Json& scores, const std::string& prefix) && {
  for (const std::string& name : class_score_names(unit_)) {
    Json& by_class = scores[prefix + name + "_by_class"];
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; const ClassTally& tally : tallies_) {
      const double score = name == "auc"   ? area_under_curve(std::move(ranked_[i++]))
                           : name == "iou" ? tally.iou()
                                           : tally.f1();
      const bool is_defined = !std::isnan(score) && tally.known + tally.guessed > 0;
      by_class.push_back(is_defined ? float_json(static_cast<float>(score)) : Json{});
      sum += is_defined ? score : 0;
      count += is_defined ? 1 : 0;
    }
    if (count > 0) scores[prefix + name] = float_json(static_cast<float>(sum / count));
  }
}

}  // namespace burro::train
