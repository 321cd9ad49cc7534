// The layout of the look-ahead: for each count of odd steps, a table of the values that stay up for some more steps.
#pragma once

#include <span>
#include <vector>

#include "kernels/collatz/cl/layout.h"

namespace burro::collatz {

// The ways in which a path can take its next `split` steps, by the low bits of its value.
std::vector<Fork> forks_of(unsigned split);

class Lookahead {
 public:
  // Element c of `classes` is in proportion to the classes with c odd steps at `depth`. Their branches get the tables,
  // of up to `most_steps` steps, that strike out most starts within about `bytes`.
  Lookahead(std::span<const double> classes, unsigned depth, unsigned split, unsigned most_steps, u64 bytes);

  [[nodiscard]] unsigned split() const { return split_; }
  [[nodiscard]] u32 all_words() const { return all_words_; }
  // No start that it strikes out takes more to fall.
  [[nodiscard]] u32 steps_in_all() const;
  [[nodiscard]] const std::vector<LookaheadTable>& tables() const { return tables_; }
  [[nodiscard]] std::vector<LookaheadPart> parts(u32 most_words) const;

 private:
  unsigned depth_;  // of the branches
  unsigned split_;
  std::vector<unsigned> steps_;  // by odd steps
  std::vector<LookaheadTable> tables_;
  u32 all_words_ = 0;
};

}  // namespace burro::collatz
