// Merges pairs of plain ops into one, by a table of rules. No rule changes a bit of any result.
#pragma once

#include "nn/graph/pass_builder.h"

namespace burro::nn {

// A rule applies where an op of the kernel `second` reads the result of an op of one of the kernels `firsts`.
struct FusionRule {
  std::vector<std::string_view> firsts;
  std::string_view second;
  // Makes `first` do the work of both. If their arguments rule that out, it changes nothing and gives false.
  bool (*merge)(Op& first, const Op& second, PassBuilder& pass);
  // The value between the two is still stored, so it may have other readers. If not, the second's result replaces it.
  bool keeps_value = false;
};

// In the order in which they are applied.
const std::vector<FusionRule>& fusion_rules();

// `output` is read after the pass.
void fuse(PassBuilder& pass, const Tensor& output);

}  // namespace burro::nn
