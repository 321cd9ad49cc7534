#include "worker/jobs/train/state/unfinished_run.h"

#include "checkpoint/store.h"
#include "support/errors.h"
#include "worker/jobs/train/state/metrics.h"
#include "worker/jobs/train/state/model.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/side_file.h"
#include "workunits/train/stored_model.h"

namespace burro::train {
namespace {

Json sides_json(const Shape& shape) { return {shape.channels, shape.height, shape.width}; }

// They have a shape and a count, but no values.
Samples outline_of_samples(const Json& sides, const Json& count) {
  const auto within = [](const Json& number, std::uint64_t most) {
    return static_cast<uint>(count_field({{"size", number}}, "size", 1, most).value_or(1));
  };
  const Shape shape{within(sides.at(0), kMaxSampleSize), within(sides.at(1), kMaxSide), within(sides.at(2), kMaxSide)};
  if (shape.size() > kMaxSampleSize) throw InputError{"a sample is too large"};
  return {shape, within(count, kMaxSamples)};
}

TrainUnit outline_of_unit(const Json& object) {
  Json unit = parse_exact_json(object.at("unit").dump());
  unit.erase("init");
  const auto load = [&](const Json& data, const DataNeeds& /*needs*/, const Locate& /*locate*/) {
    DataSet set{.train = {outline_of_samples(object.at("input"), object.at("samples"))},
                .holdout = Holdout::parse(data)};
    if (object.contains("target")) set.train.y = outline_of_samples(object.at("target"), object.at("samples"));
    if (object.contains("test_samples")) set.test = {outline_of_samples(object.at("input"), object.at("test_samples"))};
    if (object.contains("holdout_samples"))
      set.given_holdout = {outline_of_samples(object.at("input"), object.at("holdout_samples"))};
    if (set.holdout.count_of(set.train.x.count) >= set.train.x.count)
      throw InputError{"it leaves no sample for training"};
    set.has_ignored_labels = unit.contains("loss") && unit.at("loss").contains("ignore");
    return set;
  };
  // A canonical unit has its corrections written out, and the first edition adds none.
  return TrainUnit::parse(unit, {}, {.edition = kFirstEdition, .load = load});
}

}  // namespace

std::string unfinished_json_text(const TrainingSetup& setup, const Json& lineage) {
  const DataSet& data = setup.unit.data;
  Json object{{"unit", setup.unit.canonical()},
              {"checkpoints_of", unit_digest(lineage)},
              {"metadata", model_metadata(setup.unit, setup.statistics)},
              {"input", sides_json(data.train.x.shape)},
              {"samples", data.train.x.count}};
  if (data.train.y) object["target"] = sides_json(data.train.y->shape);
  if (data.given_holdout) object["holdout_samples"] = data.held_out_count();
  if (data.test) object["test_samples"] = data.test->x.count;
  return side_file_text(std::move(object));
}

UnfinishedRun UnfinishedRun::read(const std::filesystem::path& folder) {
  UnfinishedRun run;
  TrainUnit unit;
  std::string digest;
  read_side_file(folder / kUnfinishedName, [&](const Json& object) {
    unit = outline_of_unit(object);
    digest = object.at("checkpoints_of");
    run.result["unit"] = object.at("unit");
    run.model.metadata = object.at("metadata");
  });
  checkpoint::State state =
      checkpoint::Store{folder, digest}.load([](const auto& /*path*/, std::uint32_t /*version*/) {});
  if (!state)
    throw InputError{
        fmt::format("the run in {} has no checkpoint yet; by default it writes one every minute", folder.string())};
  const auto schedule = schedule_of(unit);
  const BatchSchedule& batches = *schedule;
  const nn::StateLayout layout = layout_of(unit);
  const Snapshot snapshot = Snapshot::decode(std::move(state), batches, layout);
  const History& history = snapshot.history;
  run.result.update({{"status", "unfinished"}, {"epochs", epochs_json(unit, batches, history)}});
  run.fraction = batches.samples_before(history.passes_done) / batches.samples_before(batches.passes());

  std::span<const float> model = snapshot.model_of_result(layout);
  if (unit.keeps_best && !history.epochs.empty()) {
    run.result["best_epoch"] = best_epoch_in(unit, history).number();
    run.origin_of_model = fmt::format("of epoch {}, the best so far", best_epoch_in(unit, history).number());
  } else if (history.diverged_step != 0) {
    run.origin_of_model = "from before the run diverged";
  } else {
    model = snapshot.state.first(layout.model_size);
    run.origin_of_model =
        fmt::format("after step {} of {}", history.passes_done == 0 ? 0 : batches.pass(history.passes_done - 1).step,
                    batches.steps());
  }
  run.model.tensors = tensors_in(model, layout);
  return run;
}

}  // namespace burro::train
