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
    for (const BufferId buffer : op.buffers()) {
      if (const std::optional<std::size_t> writer = uses_[buffer].writer) conflicts.insert(*writer);
    }
    for (const Tensor& output : op.outputs) {
      if (output.buffer == kStatusBuffer) continue;
      conflicts.merge(std::exchange(uses_[output.buffer], {number}).readers);
    }
    for (const Tensor& input : op.inputs) uses_[input.buffer].readers.insert(number);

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
  struct Uses {
    std::optional<std::size_t> writer;  // the last
    std::set<std::size_t> readers;      // since then
  };

  std::map<BufferId, Uses> uses_;
  std::vector<std::vector<bool>> earlier_;  // by op: whether it waits for each op before it, directly or not
};

}  // namespace burro::nn
