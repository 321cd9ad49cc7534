// The family of nets that Hugging Face calls Llama, Mistral, Qwen2 and Qwen3, and its names for their tensors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace burro {

struct Llama {
  std::uint64_t tokens = 0;
  std::uint64_t width = 0;
  std::uint64_t blocks = 0;
  std::uint64_t heads = 1;
  std::uint64_t key_heads = 1;
  std::uint64_t inner_width = 0;
  float rope_base = 0;
  float epsilon = 0;
  bool has_attention_bias = false;
  bool has_mlp_bias = false;
  bool norms_heads = false;
  bool is_tied = false;
  bool has_gate_first = true;  // of the two branches of `mul`

  // One of Burro's tensors is the rows of some of theirs, one after another.
  struct Part {
    std::string name;
    std::vector<std::uint64_t> shape;
  };
  struct Tensor {
    std::string name;
    std::vector<std::uint64_t> shape;
    std::vector<Part> parts;
  };

  [[nodiscard]] std::string netdef() const;
  [[nodiscard]] std::vector<Tensor> tensors() const;
};

}  // namespace burro
