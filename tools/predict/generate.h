// Lets a language model write on, a token at a time. The text is the same on every device.
#pragma once

#include "tools/predict/sampling.h"
#include "worker/inference/loaded_model.h"

namespace burro::predict {

using inference::Tokens;

// For a model of tokens, the prompt and each stop mark are lists of numbers.
struct Generation {
  std::string prompt = "\n";
  std::vector<std::string> stop_marks;
  std::uint32_t length = 500;
  std::uint32_t slide = 1;              // the tokens that are forgotten at once, when the context is full
  bool takes_tokens_for_bytes = false;  // though the model was not trained on a text
  Sampling sampling;
};

class TextGenerator {
 public:
  // Throws an InputError if the model is no language model, or does not know a token of the prompt.
  TextGenerator(inference::LoadedModel& loaded, const Generation& wanted);

  [[nodiscard]] bool writes_bytes() const { return writes_bytes_; }
  [[nodiscard]] const Tokens& prompt() const { return prompt_; }

  // Gives `show` the text in pieces, each as soon as it is whole letters that begin no stop mark, until `show` gives
  // false. The mark itself is left out. Tells whether one ended the text.
  bool write(const std::function<bool(const Tokens&)>& show);

 private:
  std::uint32_t draw();
  void finish_letter(Tokens& held);
  // How many tokens at the end may yet become a stop mark, or a letter.
  [[nodiscard]] std::size_t undecided_end_of(const Tokens& held) const;

  inference::LoadedModel& loaded_;
  Generation wanted_;
  bool writes_bytes_;
  std::size_t context_;
  std::size_t choices_;  // the tokens that the model can both give and take
  Tokens prompt_;
  std::vector<Tokens> stop_marks_;
  Tokens seen_;  // the end of the text
  std::uint32_t draws_ = 0;
};

}  // namespace burro::predict
