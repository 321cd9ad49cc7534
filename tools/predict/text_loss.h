// A language model's cross-entropy on the tokens that follow, and the perplexity, which is e to that power.
#pragma once

#include "tools/predict/inputs.h"
#include "tools/predict/scores.h"
#include "worker/inference/loaded_model.h"

namespace burro::predict {

class TextLoss {
 public:
  // The logits lie as [class][place]. A place whose label is NaN does not count.
  void add(std::span<const float> logits, std::span<const float> labels);
  // Empty if no place counted. The text speaks of bytes or of tokens.
  [[nodiscard]] Scores scores(bool are_bytes) const;

 private:
  double loss_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t count_ = 0;
};

// Holds the logits of only one batch at a time. Throws an InputError if the text has only one token.
Scores scores_of_text(inference::LoadedModel& loaded, const Inputs& text);

}  // namespace burro::predict
