// For check_property(): netdefs with nested branches.
#pragma once

#include <fmt/core.h>

#include <array>

#include "tests/harness/property.h"

namespace burro::test {

// It keeps any shape of four channels and an even height and width.
inline std::string pick_branching_chain(int depth = 2) {
  constexpr std::array kLayers{"4c1",
                               "4c3z",
                               "4c3z{groups=2}",
                               "4c3z{groups=4,nobias}",
                               "bn",
                               "ln",
                               "gn2",
                               "gelu",
                               "silu",
                               "lrelu0.3",
                               "tanh",
                               "pos",
                               "attn2",
                               "attn1{causal}",
                               "ap2-up2",
                               "ap3{stride=1,pad=1}"};
  constexpr std::array kJoins{
      "res({})",        "add({}|{})", "add({}||{})", "mul({}|{}-sigmoid)", "mul({}-gap-tanh|{})",
      "cat({}|{})-4c1", "2*res({})"};
  std::string chain;
  for (unsigned items = pick_small(1, 3); items > 0; --items) {
    chain += chain.empty() ? "" : "-";
    if (depth == 0 || pick(0, 1) == 0) {
      chain += kLayers.at(pick(0, kLayers.size() - 1));
      continue;
    }
    const std::string first = pick_branching_chain(depth - 1);
    const std::string second = pick_branching_chain(depth - 1);
    chain += fmt::format(fmt::runtime(kJoins.at(pick(0, kJoins.size() - 1))), first, second);
  }
  return chain;
}

}  // namespace burro::test
