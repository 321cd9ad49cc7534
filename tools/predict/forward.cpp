#include "tools/predict/forward.h"

#include <fmt/core.h>

#include <numeric>

#include "support/errors.h"
#include "worker/jobs/train/kernel_trials.h"
#include "worker/jobs/train/model.h"
#include "worker/run/target_choice.h"

namespace burro::predict {
namespace {

using nn::uint;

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

std::vector<float> outputs_of(const StoredModel& model, Samples samples, const Target& target) {
  const TrainUnit unit{.data = {.train = {.x = std::move(samples)}},
                       .net = model.net,
                       .initialization = nn::Initialization::kFile,
                       .start = model.file};
  const nn::StateLayout layout = train::layout_of(unit);
  const uint columns = columns_of(unit.net);
  const train::Plan plan = train::make_forward_plan(unit, layout, columns, {model.input_means, model.input_factors});

  const std::unique_ptr<nn::Engine> engine = nn::make_engine(target, columns);
  for (const nn::BufferSpec& spec : plan.buffers.all())
    upload(*engine, engine->allocate(spec.bytes, spec.purpose), spec.contents);
  std::vector<nn::Launcher> launchers;
  for (const nn::Op& op : plan.passes[train::kTest].ops) launchers.push_back(engine->prepare(op));
  if (!target.is_twin()) train::test_kernels_of(plan, *engine, target_name(target));
  std::vector<uint> order(columns);
  std::iota(order.begin(), order.end(), 0);
  upload(*engine, plan.order, order);
  std::vector<float> state(layout.size);
  train::write_initial_model(unit, layout, state);
  upload(*engine, plan.state, state);
  upload(*engine, nn::kStatusBuffer, std::vector{nn::kNoAlarm});

  const Samples& x = unit.data.train.x;
  const std::span<const std::byte> all = x.as_bytes();
  const std::size_t length = all.size() / x.count;
  const std::size_t rows = model.output().size();
  std::vector<float> matrix(rows * columns);
  std::vector<float> outputs;
  outputs.reserve(rows * x.count);
  for (std::uint64_t first = 0; first < x.count; first += columns) {
    const auto live = static_cast<uint>(std::min<std::uint64_t>(columns, x.count - first));
    engine->write(plan.samples[train::kTest].front().buffer, 0, all.subspan(first * length, live * length));
    for (const nn::Launcher& launcher : launchers) launcher.run({.live = live}, 0, launcher.pieces);
    engine->read(plan.passes[train::kTest].output, 0, std::as_writable_bytes(std::span{matrix}));
    uint alarm = 0;
    engine->read(nn::kStatusBuffer, 0, std::as_writable_bytes(std::span{&alarm, 1}));
    if (alarm != nn::kNoAlarm) {
      throw InputError{
          fmt::format("one of the samples {} to {} makes a value of the net infinite", first + 1, first + live)};
    }
    for (uint column = 0; column < live; ++column) {
      for (std::size_t row = 0; row < rows; ++row) outputs.push_back(matrix[row * columns + column]);
    }
  }
  return outputs;
}

}  // namespace burro::predict
