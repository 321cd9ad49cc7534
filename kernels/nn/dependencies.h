// Which ops of a list must wait for which. The others may run at the same time, to the same result.
#pragma once

#include <map>
#include <set>

#include "kernels/nn/op.h"

namespace burro::nn {

class Dependencies {
 public:
  // Takes the next op, and gives the numbers of the earlier ones that write what it uses, or use what it writes. One is
  // left out if another waits for it. The status does not count: no op reads there what another of its pass writes.
  std::vector<std::size_t> add(const Op& op) {
    const std::size_t number = earlier_.size();
    std::set<std::size_t, std::greater<>> conflicts;
    for (const Op& part : op.apart()) {
      for (const Tensor& input : part.inputs) conflicts.merge(note({number, input, /*writes=*/false}));
      for (const Tensor& output : part.outputs) conflicts.merge(note({number, output, /*writes=*/true}));
    }

    std::vector<bool> earlier(number);
    std::vector<std::size_t> nearest;
    for (const std::size_t other : conflicts) {
      if (earlier[other]) continue;
      nearest.push_back(other);
      earlier[other] = true;
      for (std::size_t i = 0; i < other; ++i) earlier[i] = earlier[i] || earlier_[other][i];
    }
    earlier_.push_back(std::move(earlier));
    return nearest;
  }

 private:
  struct Use {
    std::size_t op;
    Tensor tensor;
    bool writes;
  };

  static bool overlap(const Tensor& a, const Tensor& b) {
    return !a.is_part || !b.is_part || (a.offset < b.offset + b.size() && b.offset < a.offset + a.size());
  }

  // Gives the other ops with which this use conflicts.
  std::set<std::size_t> note(const Use& own) {
    std::set<std::size_t> others;
    if (own.tensor.buffer == kStatusBuffer) return others;
    std::vector<Use>& uses = uses_[own.tensor.buffer];
    for (const Use& use : uses) {
      if (use.op != own.op && (own.writes || use.writes) && overlap(use.tensor, own.tensor)) others.insert(use.op);
    }
    if (own.writes && !own.tensor.is_part) uses.clear();
    uses.push_back(own);
    return others;
  }

  std::map<BufferId, std::vector<Use>> uses_;  // since the whole was last written
  std::vector<std::vector<bool>> earlier_;     // by op: whether it waits for each op before it, directly or not
};

}  // namespace burro::nn
