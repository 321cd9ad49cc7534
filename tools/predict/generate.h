// Lets a language model write on, a byte at a time. The text is the same on every device.
#pragma once

#include "worker/inference/forward.h"

namespace burro::predict {

struct Sampling {
  double temperature = 1;  // divides the logits; at 0 the likeliest byte is taken
  std::uint64_t seed = 0;
  bool takes_tokens_for_bytes = false;  // though the model was not trained on a text
};

class TextGenerator {
 public:
  // Throws an InputError if the model is no language model, or does not know a byte of the prompt.
  TextGenerator(const StoredModel& model, std::string prompt, Sampling sampling, const Target& target);

  // The model sees as many of the last bytes as its context holds.
  char next();

 private:
  [[nodiscard]] std::size_t draw_among(const std::vector<float>& logits) const;

  std::string text_;
  Sampling sampling_;
  std::size_t context_;
  std::size_t choices_;  // the bytes that the model can both give and take
  train::ForwardPass pass_;
  nn::uint draws_ = 0;
};

}  // namespace burro::predict
