// Gives a language model's logits for the token after a text. They are those of a ForwardPass over four whole contexts,
// bit for bit, but attention keeps its keys and values, so that a text that has only grown costs only its new end.
#pragma once

#include "worker/inference/forward.h"

namespace burro::inference {

using Tokens = std::vector<uint>;

// True if each layer but causal attention works position by position, and the context is longer than one block.
bool can_use_cache(const nn::Graph& net);

class Decoder {
 public:
  // The model's output must have the positions of its input. Without the cache, each text goes through the whole net.
  Decoder(const StoredModel& model, const Target& target, bool uses_cache);

  // The text has from one token to a whole context. Throws an InputError if a value is not finite.
  std::vector<float> logits_after(const Tokens& text);

 private:
  void plan(Runtime& runtime, const nn::Graph& whole_net);
  std::span<const float> run_with_cache(const Tokens& text);
  void run(std::size_t pass, const Tokens& text, uint first, uint columns);

  uint context_;
  uint classes_;
  bool has_attention_ = false;
  nn::BufferId tokens_ = 0;
  nn::BufferId positions_ = 0;
  Tokens cached_;  // the text whose keys and values are kept
  // One of the two is set.
  std::optional<Runtime> runtime_;
  std::optional<ForwardPass> whole_;
};

}  // namespace burro::inference
