#include "worker/jobs/train/loop/forward.h"

#include <fmt/core.h>

#include <numeric>

#include "support/errors.h"
#include "worker/jobs/train/loop/kernel_trials.h"
#include "worker/jobs/train/state/model.h"
#include "worker/run/target_choice.h"

namespace burro::train {
namespace {

// The order of sums depends on the number of columns, so that number depends on the net alone.
uint columns_of(const nn::Graph& net) {
  constexpr std::uint64_t kMostValues = 1 << 26;
  std::uint64_t largest = net.input().size();
  for (const nn::Layer& layer : net.layers()) largest = std::max(largest, layer.output.size());
  return static_cast<uint>(std::bit_floor(std::clamp<std::uint64_t>(kMostValues / largest, nn::kNarrowestVector, 128)));
}

template <typename Element>
void upload(nn::Engine& engine, nn::BufferId buffer, const std::vector<Element>& elements) {
  engine.write(buffer, 0, std::as_bytes(std::span{elements}));
}

}  // namespace

ForwardPass::ForwardPass(const StoredModel& model, Samples like, uint columns, const Target& target)
    : unit_{.data = {.train = {.x = std::move(like)}},
            .net = model.net,
            .initialization = nn::Initialization::kFile,
            .start = model.file},
      columns_{columns},
      engine_{nn::make_engine(target, columns)} {
  unit_.arithmetic = model.arithmetic;
  const nn::StateLayout layout = layout_of(unit_);
  plan_ = make_forward_plan(unit_, layout, columns, model.inputs);
  for (const nn::BufferSpec& spec : plan_.buffers.all())
    engine_->write(engine_->allocate(spec.bytes, spec.purpose), 0, std::as_bytes(std::span{spec.contents}));
  for (const nn::Op& op : plan_.passes[kTest].ops) launchers_.push_back(engine_->prepare(op));
  if (!target.is_twin()) test_kernels_of(plan_, *engine_, target_name(target));
  std::vector<uint> order(columns);
  std::iota(order.begin(), order.end(), 0);
  upload(*engine_, plan_.order, order);
  std::vector<float> state(layout.size);
  write_initial_model(unit_, layout, state);
  upload(*engine_, plan_.state, state);
  upload(*engine_, nn::kStatusBuffer, std::vector{nn::kNoAlarm});
}

bool ForwardPass::run(std::span<const std::byte> samples, uint count, std::vector<float>& outputs) {
  const std::size_t rows = unit_.net.output().size();
  std::vector<float> matrix(rows * columns_);
  engine_->write(plan_.samples[kTest].front().buffer, 0, samples);
  for (const nn::Launcher& launcher : launchers_) launcher.run({.live = count}, 0, launcher.pieces);
  engine_->read(plan_.passes[kTest].output.buffer, 0, std::as_writable_bytes(std::span{matrix}));
  for (uint column = 0; column < count; ++column) {
    for (std::size_t row = 0; row < rows; ++row) outputs.push_back(matrix[row * columns_ + column]);
  }
  uint alarm = 0;
  engine_->read(nn::kStatusBuffer, 0, std::as_writable_bytes(std::span{&alarm, 1}));
  return alarm == nn::kNoAlarm;
}

std::vector<float> outputs_of(const StoredModel& model, const Samples& samples, const Target& target) {
  Samples like{.shape = samples.shape, .levels = samples.levels};
  like.bytes.resize(samples.bytes.empty() ? 0 : 1);
  const uint columns = columns_of(model.net);
  ForwardPass pass{model, std::move(like), columns, target};
  std::vector<std::byte> batch;
  std::vector<float> outputs;
  outputs.reserve(model.output().size() * samples.count);
  for (std::uint64_t first = 0; first < samples.count; first += columns) {
    const auto live = static_cast<uint>(std::min<std::uint64_t>(columns, samples.count - first));
    batch.clear();
    for (uint i = 0; i < live; ++i) samples.append_sample(first + i, batch);
    if (pass.run(batch, live, outputs)) continue;
    throw InputError{
        fmt::format("one of the samples {} to {} makes a value of the net infinite", first + 1, first + live)};
  }
  return outputs;
}

}  // namespace burro::train
