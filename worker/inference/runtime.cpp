#include "worker/inference/runtime.h"

#include "worker/jobs/train/loop/kernel_trials.h"
#include "worker/jobs/train/state/model.h"
#include "worker/run/target_choice.h"

namespace burro::inference {

Runtime::Runtime(const StoredModel& model, const Target& target, uint columns,
                 const std::function<void(Runtime&)>& plan)
    : arithmetic_{model.arithmetic},
      layout_{model.net, /*frozen=*/{}, nn::Optimizer{}, /*most_bytes=*/std::uint64_t{1} << 32, /*kept_models=*/0} {
  train::with_fallbacks(target, [&](const Target& chosen, bool fuses) {
    choices_ = {.fuses = fuses,
                .spares_transposes = false,
                .cuts_finely = target.device && target.device->type != DeviceType::kCpu,
                .has_short_loops = target.device && target.device->type == DeviceType::kCpu};
    buffers_ = {};
    lists_.clear();
    queues_.clear();
    // The trials of kernels put one slot of scores there.
    buffers_.add_bytes("the status", sizeof(nn::Status) + sizeof(float) * nn::kScoreRows * nn::kWidestVector);
    weights_ = buffers_.add_floats("the parameters", layout_.size);
    plan(*this);
    buffers_.place_temporaries(lists_);

    engine_.reset();
    engine_ = nn::make_engine(chosen, columns);
    for (const nn::BufferSpec& spec : buffers_.all()) write(engine_->allocate(spec.bytes, spec.purpose), spec.contents);
    for (const nn::PassOps& list : lists_) queues_.push_back(queue_of(list.ops));
    if (!target.is_twin()) train::test_kernels_of(lists_, fuses, *engine_, target_name(target));
  });
  std::vector<float> weights(layout_.size);
  train::write_model(model.file, layout_, weights);
  write(weights_, weights);
  write(nn::kStatusBuffer, std::vector{nn::kNoAlarm});
}

nn::PassBuilder Runtime::begin_pass(uint columns) {
  // Kernels name the gradients, but write none outside training.
  const nn::Tensor weights = nn::array_in(weights_, layout_.size);
  return {.buffers = buffers_,
          .state = weights,
          .gradients = weights,
          .columns = columns,
          .weight_ops = &weight_ops_,
          .choices = choices_};
}

nn::PassOps& Runtime::finish_pass(nn::PassBuilder& pass, const nn::Graph& net, const nn::Tensor& input,
                                  std::size_t layers) {
  nn::NetOps net_ops{pass, net, layout_, arithmetic_};
  nn::PassOps ops = net_ops.finish(net_ops.add_forward(input, layers));
  lists_.push_back({.ops = std::exchange(weight_ops_, {})});
  return lists_.emplace_back(std::move(ops));
}

std::function<void()> Runtime::queue_of(const std::vector<nn::Op>& ops) {
  if (std::function<void()> recording = engine_->record(ops)) return recording;
  std::vector<nn::Launcher> launchers;
  launchers.reserve(ops.size());
  for (const nn::Op& op : ops) launchers.push_back(engine_->prepare(op));
  return [launchers] { std::ranges::for_each(launchers, &nn::Launcher::run_whole); };
}

void Runtime::run(std::size_t pass, const nn::PassInfo& info) {
  engine_->begin_pass(info);
  if (const std::function<void()> prepare_weights = std::exchange(queues_.at(2 * pass), {})) prepare_weights();
  queues_.at(2 * pass + 1)();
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
