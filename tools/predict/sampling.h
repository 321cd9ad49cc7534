// Draws the next token from a language model's logits. Every machine draws the same one.
#pragma once

#include <cstdint>
#include <span>

namespace burro::predict {

// The three filters act in this order, as in Hugging Face's transformers.
struct Sampling {
  double temperature = 1;   // divides the logits; at 0 the likeliest token is taken
  std::uint32_t top_k = 0;  // keeps so many of the likeliest tokens; 0: all
  double top_p = 1;         // keeps the fewest of the likeliest that have this share of what is left
  std::uint64_t seed = 0;
};

// `draw` counts the tokens drawn before. Of equal logits, the first counts as the likelier.
std::uint32_t draw_token(std::span<const float> logits, const Sampling& sampling, std::uint32_t draw);

}  // namespace burro::predict
