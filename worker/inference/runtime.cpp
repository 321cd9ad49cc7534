#include "worker/inference/runtime.h"

#include "kernels/nn/exact_math.h"
#include "nn/passes/net_ops.h"
#include "worker/jobs/train/loop/kernel_trials.h"
#include "worker/jobs/train/state/model.h"
#include "worker/run/target_choice.h"

namespace burro::inference {

Runtime::Runtime(const StoredModel& model, const Target& target, uint columns,
                 const std::function<void(Runtime&)>& plan)
    : arithmetic_{model.arithmetic},
      layout_{model.net, /*frozen=*/{}, nn::Optimizer{}, /*most_bytes=*/std::uint64_t{1} << 32, /*kept_models=*/0} {
  train::fused_or_plain([&](bool fuses) {
    fuses_ = fuses;
    buffers_ = {};
    lists_.clear();
    launchers_.clear();
    // The trials of kernels put one slot of scores there.
    buffers_.add_bytes("the status", sizeof(nn::Status) + sizeof(float) * nn::kScoreRows * nn::kWidestVector);
    weights_ = buffers_.add_floats("the parameters", layout_.size);
    plan(*this);
    buffers_.place_temporaries(lists_);

    engine_.reset();
    engine_ = nn::make_engine(target, columns);
    for (const nn::BufferSpec& spec : buffers_.all()) write(engine_->allocate(spec.bytes, spec.purpose), spec.contents);
    for (const nn::PassOps& list : lists_) {
      std::vector<nn::Launcher>& launchers = launchers_.emplace_back();
      for (const nn::Op& op : list.ops) launchers.push_back(engine_->prepare(op));
    }
    if (!target.is_twin()) train::test_kernels_of(lists_, fuses, *engine_, target_name(target));
  });
  write_weights(model.file);
  write(nn::kStatusBuffer, std::vector{nn::kNoAlarm});
}

void Runtime::write_weights(const ModelFile& file) {
  std::vector<float> weights(layout_.size);
  for (const nn::Parameter& parameter : layout_.parameters) {
    const std::vector<float>& values = file.tensors.at(parameter.name).values;
    train::for_each_value(parameter.stored, [&](uint i, uint place) { weights[place] = nn::floored(values[i]); });
  }
  write(weights_, weights);
}

nn::PassBuilder Runtime::begin_pass(uint columns) {
  // Kernels name the gradients, but write none outside training.
  const nn::Tensor weights = nn::array_in(weights_, layout_.size);
  return {.buffers = buffers_, .state = weights, .gradients = weights, .columns = columns, .weight_ops = &weight_ops_};
}

nn::PassOps& Runtime::finish_pass(nn::PassBuilder& pass, const nn::Graph& net, const nn::Tensor& input,
                                  std::size_t layers) {
  nn::NetOps net_ops{pass, net, layout_, arithmetic_, {.fuses = fuses_, .spares_transposes = false}};
  nn::PassOps ops = net_ops.finish(net_ops.add_forward(input, layers));
  lists_.push_back({.ops = std::exchange(weight_ops_, {})});
  return lists_.emplace_back(std::move(ops));
}

void Runtime::run(std::size_t pass, const nn::Launch& launch) {
  for (const nn::Launcher& launcher : std::exchange(launchers_.at(2 * pass), {}))
    launcher.run(launch, 0, launcher.pieces);
  for (const nn::Launcher& launcher : launchers_.at(2 * pass + 1)) launcher.run(launch, 0, launcher.pieces);
}

std::span<const float> Runtime::output_of(std::size_t pass) {
  const nn::Tensor& output = lists_.at(2 * pass + 1).output;
  output_.resize(output.size());
  engine_->read(output.buffer, 0, std::as_writable_bytes(std::span{output_}));
  uint alarm = 0;
  engine_->read(nn::kStatusBuffer, 0, std::as_writable_bytes(std::span{&alarm, 1}));
  return std::span{output_}.first(alarm == nn::kNoAlarm ? output_.size() : 0);
}

}  // namespace burro::inference
