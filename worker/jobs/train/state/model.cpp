#include "worker/jobs/train/state/model.h"

#include <algorithm>

#include "kernels/cpu/thread_pool.h"
#include "kernels/nn/exact_math.h"
#include "support/system.h"

namespace burro::train {
namespace {

using nn::uint;

cpu::ThreadPool pool_for(const nn::StateLayout& layout) {
  constexpr uint kValuesWorthAThread = 1 << 19;
  return cpu::ThreadPool{std::clamp(layout.model_size / kValuesWorthAThread, 1U, system::usable_cores())};
}

// Calls `visit` with each value's number in PyTorch's order, and its place in the state. The two orders are transposes
// of each other, so it takes a cache line of filters at a time.
template <typename Visit>
void for_each_value(const nn::Tensor& stored, cpu::ThreadPool& pool, const Visit& visit) {
  const uint filters = stored.extents[0];
  const uint taps = stored.size() / filters;
  pool.for_each(nn::divide_up(filters, nn::kWidestVector), [&](std::size_t line, unsigned /*thread*/) {
    const auto first = static_cast<uint>(line * nn::kWidestVector);
    for (uint tap = 0; tap < taps; ++tap) {
      const uint place = stored.place_of(tap);
      for (uint filter = first; filter < std::min(first + nn::kWidestVector, filters); ++filter)
        visit(filter * taps + tap, place + filter);
    }
  });
}

void write_tensor(const Tensor& tensor, const nn::Parameter& parameter, cpu::ThreadPool& pool, std::span<float> model) {
  for_each_value(parameter.stored, pool, [&](uint i, uint place) { model[place] = nn::floored(tensor.values[i]); });
}

}  // namespace

void write_initial_model(const TrainUnit& unit, const nn::StateLayout& layout, std::span<float> model) {
  const bool has_file = unit.initialization == nn::Initialization::kFile;
  cpu::ThreadPool pool = pool_for(layout);
  for (const nn::Parameter& parameter : layout.parameters) {
    if (has_file && unit.start.tensors.contains(parameter.name)) {
      write_tensor(unit.start.tensors.at(parameter.name), parameter, pool, model);
      continue;
    }
    const auto value =
        nn::initial_values(parameter, has_file ? nn::Initialization::kPyTorch : unit.initialization, unit.seed);
    for_each_value(parameter.stored, pool, [&](uint i, uint place) { model[place] = nn::floored(value(i)); });
  }
}

void write_model(const ModelFile& file, const nn::StateLayout& layout, std::span<float> model) {
  cpu::ThreadPool pool = pool_for(layout);
  for (const nn::Parameter& parameter : layout.parameters)
    write_tensor(file.tensors.at(parameter.name), parameter, pool, model);
}

std::map<std::string, Tensor> tensors_in(std::span<const float> model, const nn::StateLayout& layout) {
  cpu::ThreadPool pool = pool_for(layout);
  std::map<std::string, Tensor> tensors;
  for (const nn::Parameter& parameter : layout.parameters) {
    std::vector<float> values(parameter.stored.size());
    for_each_value(parameter.stored, pool, [&](uint i, uint place) { values[i] = model[place]; });
    tensors[parameter.name] = {.shape = parameter.shape, .values = std::move(values)};
  }
  return tensors;
}

}  // namespace burro::train
