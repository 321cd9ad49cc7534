#include "server/campaigns/rounds/round_merge.h"

#include "kernels/nn/exact_math.h"
#include "worker/jobs/train/state/state_file.h"
#include "workunits/data/formats/elements.h"

namespace burro::server {
namespace {

void apply_nesterov(const OuterOptimizer& optimizer, const std::vector<float>& change, std::vector<float>& velocity,
                    std::vector<float>& weights) {
  velocity.resize(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    velocity[i] = nn::times_plus(optimizer.momentum, velocity[i], change[i]);
    weights[i] = nn::times_plus(optimizer.rate, nn::times_plus(optimizer.momentum, velocity[i], change[i]), weights[i]);
  }
}

}  // namespace

bool RoundMerge::add(ModelFile change, bool is_packed) {
  if (is_packed) train::unpack_change(change, state_.shared);
  const auto is_like = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.shape == other.second.shape;
  };
  const std::map<std::string, Tensor>& tensors = state_.shared.tensors;
  if (!std::equal(tensors.begin(), tensors.end(), change.tensors.begin(), change.tensors.end(), is_like)) return false;
  for (const auto& [name, tensor] : change.tensors) {
    std::vector<float>& sums = sums_[name];
    sums.resize(tensor.values.size());
    // Even a floored second moment is a multiple of 2^-123, so no sum is subnormal.
    const train::TensorFloor floored{name};
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += floored(tensor.values[i]);
  }
  ++changes_;
  return true;
}

std::optional<RoundState> RoundMerge::finish(const OuterOptimizer& optimizer, std::uint32_t step) && {
  if (changes_ == 0) return std::nullopt;
  const float reciprocal = 1 / static_cast<float>(changes_);
  for (auto& [name, means] : sums_) {
    const train::TensorFloor floored{name};
    for (float& mean : means) mean = floored(floored(mean) * reciprocal);
    Tensor& tensor = state_.shared.tensors.at(name);
    if (first_not_finite(means) < means.size()) return std::nullopt;
    if (name == train::kTrainedTensor) {
      apply_nesterov(optimizer, means, state_.velocity, tensor.values);
      if (first_not_finite(tensor.values) < means.size()) return std::nullopt;
    } else if (name == train::kMomentsTensor) {
      tensor = train::rounded_to_bfloat16(std::move(means), step, 0);
    } else {
      tensor.values = std::move(means);
    }
  }
  StateHeader header = StateHeader::of(state_.shared);
  header.step = step;
  state_.shared.metadata = header.metadata();
  return std::move(state_);
}

}  // namespace burro::server
