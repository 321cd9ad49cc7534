#include "worker/jobs/train/state/state_file.h"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "worker/jobs/train/state/model.h"
#include "worker/jobs/train/state/packing.h"

namespace burro::train {
namespace {

// A run's state also has these. The two models are left out where a reader can work them out.
constexpr const char* kHistoryTensor = "history";  // the records of the finished epochs, and then the current one
constexpr const char* kEpochStartTensor = "epoch_start";  // by default the initial model in epoch 1, later the present
constexpr const char* kBestTensor = "best";               // by default that of the epoch's start

constexpr std::size_t kWordsOfRecord = sizeof(EpochRecord) / sizeof(std::uint16_t);

template <typename Float>
std::array<std::pair<const char*, std::span<Float>>, 3> parts_of(std::span<Float> state,
                                                                 const nn::StateLayout& layout) {
  return {{{kTrainedTensor, state.first(layout.trained)},
           {kRunningTensor, state.subspan(layout.trained, layout.updated - layout.trained)},
           {kMomentsTensor, state.subspan(layout.model_size)}}};
}

Tensor flat_tensor(std::span<const float> values) { return {{values.size()}, {values.begin(), values.end()}}; }

std::span<const float> values_in(const ModelFile& file, const char* name) {
  const auto found = file.tensors.find(name);
  return found == file.tensors.end() ? std::span<const float>{} : found->second.values;
}

ModelFile file_of_parts(std::span<const float> state, const nn::StateLayout& layout, const StateHeader& header) {
  ModelFile file{.metadata = header.metadata()};
  for (const auto& [name, values] : parts_of(state, layout)) {
    if (!values.empty()) file.tensors[name] = flat_tensor(values);
  }
  return file;
}

// A file may come from anywhere, and the kernels rely on the floors. They change no value that a run has stored.
void copy_floored(const ModelFile& file, const char* name, std::span<float> to) {
  std::ranges::transform(values_in(file, name), to.begin(), TensorFloor{name});
}

Tensor tensor_of_history(const History& history) {
  std::vector<EpochRecord> records = history.epochs;
  records.push_back(history.current);
  std::vector<std::uint16_t> words(records.size() * kWordsOfRecord);
  std::memcpy(words.data(), records.data(), records.size() * sizeof(EpochRecord));
  return {{records.size(), kWordsOfRecord}, {words.begin(), words.end()}, Tensor::Type::kU16};
}

std::vector<EpochRecord> records_in(std::span<const float> values) {
  std::vector<std::uint16_t> words;
  for (const float value : values) words.push_back(static_cast<std::uint16_t>(std::clamp(value, 0.0F, 65535.0F)));
  std::vector<EpochRecord> records(words.size() / kWordsOfRecord);
  raw_bytes(std::span{words}).copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(EpochRecord));
  for (const EpochRecord& record : records) {
    for (const nn::ScoreSums& sums : record.sums) {
      if (!std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); }))
        throw InputError{R"("leg": the state's history holds a sum that is not finite)"};
    }
  }
  return records;
}

ModelFile state_of_run(const TrainingSetup& setup, const Snapshot& last, const StateHeader& header) {
  const nn::StateLayout& layout = setup.layout;
  ModelFile file = file_of_parts(last.state, layout, header);
  file.tensors[kHistoryTensor] = tensor_of_history(last.history);
  const std::span<const float> epoch_start = last.kept_model.first(layout.updated);
  const std::span<const float> best = last.model_of_result(layout).first(layout.updated);
  if (!last.history.epochs.empty() && raw_bytes(epoch_start) != raw_bytes(last.state.first(layout.updated)))
    file.tensors[kEpochStartTensor] = flat_tensor(epoch_start);
  if (raw_bytes(best) != raw_bytes(epoch_start)) file.tensors[kBestTensor] = flat_tensor(best);
  return file;
}

ModelFile change_of_worker(const TrainingSetup& setup, const Leg& leg, const Snapshot& last,
                           const StateHeader& header) {
  if (last.history.diverged_step != 0) return {.metadata = header.metadata()};
  ModelFile file = file_of_parts(last.state, setup.layout, header);
  const std::span<const float> before = values_in(leg.state, kTrainedTensor);
  for (auto& [name, tensor] : file.tensors) {
    if (name == kRunningTensor) continue;
    const bool is_trained = name == kTrainedTensor;
    for (std::size_t i = 0; is_trained && i < before.size(); ++i)
      tensor.values[i] = std::clamp(nn::floored(tensor.values[i] - nn::floored(before[i])), -0x1p127F, 0x1p127F);
    const uint row = 2 * leg.worker + (is_trained ? 1 : 2);
    tensor = leg.packs ? packed(tensor.values, is_trained ? Packing::kChange : Packing::kMoments, leg.until, row)
                       : rounded_to_bfloat16(std::move(tensor.values), leg.until, row);
  }
  return file;
}

}  // namespace

History first_history(const TrainingSetup& setup) {
  if (!setup.unit.leg || setup.unit.leg->digest.empty()) return {};
  const Leg& leg = *setup.unit.leg;
  check_state_file(leg.state, StateHeader::of(leg.state));
  const auto require_size = [&](const char* name, std::size_t size) {
    if (values_in(leg.state, name).size() == size) return;
    throw InputError{fmt::format(R"("leg": the state's tensor "{}" should have {} values)", name, size)};
  };
  const nn::StateLayout& layout = setup.layout;
  require_size(kTrainedTensor, layout.trained);
  require_size(kRunningTensor, layout.updated - layout.trained);
  require_size(kMomentsTensor, layout.size - layout.model_size);
  for (const char* name : {kEpochStartTensor, kBestTensor}) {
    if (leg.state.tensors.contains(name)) require_size(name, layout.updated);
  }
  if (leg.is_of_round()) return {};
  History history{.passes_done = setup.batches.first_pass()};
  require_size(kHistoryTensor, (setup.batches.epochs_before(history.passes_done) + std::size_t{1}) * kWordsOfRecord);
  history.epochs = records_in(values_in(leg.state, kHistoryTensor));
  history.current = history.epochs.back();
  history.epochs.pop_back();
  return history;
}

void write_first_state(const TrainingSetup& setup, std::span<float> state, std::span<float> kept_model) {
  const nn::StateLayout& layout = setup.layout;
  const std::optional<Leg>& leg = setup.unit.leg;
  write_initial_model(setup.unit, layout, kept_model);
  std::copy_n(kept_model.begin(), layout.model_size, state.begin());
  if (leg) {
    for (const auto& [name, part] : parts_of(state, layout)) copy_floored(leg->state, name, part);
    if (leg->is_of_round() || setup.batches.epochs_before(setup.batches.first_pass()) > 0)
      std::copy_n(state.begin(), layout.updated, kept_model.begin());
    copy_floored(leg->state, kEpochStartTensor, kept_model);
  }
  if (!setup.unit.keeps_best) return;
  const std::span<float> best = kept_model.last(layout.model_size);
  std::copy_n(kept_model.begin(), layout.model_size, best.begin());
  if (leg) copy_floored(leg->state, kBestTensor, best);
}

ModelFile state_file_of(const TrainingSetup& setup, const Snapshot& last) {
  const Leg& leg = setup.unit.leg.value();
  const StateHeader header{leg.is_of_round() ? StateHeader::Holds::kChange : StateHeader::Holds::kRun,
                           digest_of_run(setup.unit.canonical()), leg.until};
  return leg.is_of_round() ? change_of_worker(setup, leg, last, header) : state_of_run(setup, last, header);
}

ModelFile first_state_of_rounds(const TrainUnit& unit) {
  const nn::StateLayout layout = layout_of(unit);
  std::vector<float> state(layout.size);
  write_initial_model(unit, layout, state);
  ModelFile file = file_of_parts(state, layout, {StateHeader::Holds::kRound, digest_of_run(unit.canonical())});
  if (file.tensors.contains(kMomentsTensor)) file.tensors[kMomentsTensor].type = Tensor::Type::kBF16;
  return file;
}

LegTraffic traffic_of(const TrainUnit& unit, bool is_of_round) {
  const nn::StateLayout layout = layout_of(unit);
  const std::uint64_t model = sizeof(float) * layout.updated;
  const std::uint64_t moments = sizeof(float) * (layout.size - layout.model_size);
  if (is_of_round && unit.leg && unit.leg->packs) {
    const std::uint64_t words = packed_words(layout.trained, Packing::kChange) +
                                packed_words(layout.size - layout.model_size, Packing::kMoments);
    return {model + moments / 2, model - sizeof(float) * layout.trained + 2 * words};
  }
  if (is_of_round) return {model + moments / 2, model - sizeof(float) / 2 * layout.trained + moments / 2};
  const std::uint64_t copies = 1 + (unit.epochs > 1 ? 1 : 0) + (unit.keeps_best ? 1 : 0);
  return {copies * model + moments, copies * model + moments};
}

void unpack_change(ModelFile& change, const ModelFile& state) {
  for (const auto& [name, packing] :
       {std::pair{kTrainedTensor, Packing::kChange}, {kMomentsTensor, Packing::kMoments}}) {
    const std::size_t count = values_in(state, name).size();
    if (count == 0 || values_in(change, name).size() != packed_words(count, packing)) continue;
    Tensor& tensor = change.tensors.at(name);
    tensor = {{count}, unpacked(tensor.values, packing)};
    tensor.values.resize(count);
  }
}

void check_state_file(const ModelFile& file, const StateHeader& expected) {
  if (file.metadata != expected.metadata()) throw InputError{"the state is of another run or another step"};
  std::set<std::string> known{kTrainedTensor, kRunningTensor, kMomentsTensor};
  if (expected.holds == StateHeader::Holds::kRun) {
    known.insert({kHistoryTensor, kEpochStartTensor, kBestTensor});
    if (!file.tensors.contains(kHistoryTensor)) throw InputError{"the state lacks its history"};
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (!known.contains(name)) throw InputError{"the state has the unknown tensor " + excerpt(name)};
  }
}

Tensor rounded_to_bfloat16(std::vector<float> values, uint step, uint row) {
  constexpr uint kLowHalf = 0xFFFF;
  const nn::RandomStream stream = nn::random_stream(0, nn::kRoundingStream);
  std::array<uint, 4> random{};
  for (uint i = 0; i < values.size(); ++i) {
    if (i % 4 == 0) random = std::bit_cast<std::array<uint, 4>>(nn::philox(stream, step, row, i / 4));
    const float rounded = nn::from_bits((nn::bits_of(values[i]) + (random[i % 4] & kLowHalf)) & ~kLowHalf);
    values[i] = std::isfinite(rounded) ? rounded : nn::from_bits(nn::bits_of(values[i]) & ~kLowHalf);
  }
  return {{values.size()}, std::move(values), Tensor::Type::kBF16};
}

}  // namespace burro::train
