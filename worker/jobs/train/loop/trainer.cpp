#include "worker/jobs/train/loop/trainer.h"

#include <algorithm>
#include <numeric>

namespace burro::train {

Trainer::Trainer(const TrainingSetup& setup, Plan plan, std::unique_ptr<nn::Engine> engine)
    : setup_{setup}, plan_{std::move(plan)}, engine_{std::move(engine)}, order_{setup.unit, setup.batches} {
  for (const nn::BufferSpec& spec : plan_.buffers.all()) engine_->allocate(spec.bytes, spec.purpose);
  for (std::size_t phase = 0; phase < kPhases; ++phase) {
    for (const nn::Op& op : plan_.passes[phase].ops) {
      ops_[phase].push_back({engine_->prepare(op), op.cost()});
      pass_costs_[phase] += op.cost();
    }
    recordings_[phase] = engine_->record(plan_.passes[phase].ops);
  }
  // A step of a larger net hides the time that its launch takes.
  constexpr std::size_t kFewOps = 128;
  if (!plan_.streams && ops_[kTraining].size() <= kFewOps)
    run_of_steps_ = engine_->record_run(plan_.passes[kTraining].ops);
}

void Trainer::go_to(const Snapshot& snapshot) {
  pass_number_ = snapshot.history.passes_done;
  op_number_ = piece_ = 0;
  queued_cost_ = 0;
  std::vector<uint> status(plan_.buffers.all()[nn::kStatusBuffer].bytes / sizeof(uint));
  status[offsetof(nn::Status, alarm) / sizeof(uint)] = nn::kNoAlarm;
  engine_->write(nn::kStatusBuffer, 0, std::as_bytes(std::span{status}));
  engine_->write(plan_.state, 0, std::as_bytes(snapshot.state));
  engine_->write(plan_.kept_model, 0, std::as_bytes(snapshot.kept_model));
  // No kernel writes the gradients' padding, which must be 0.
  const std::vector<float> zeros(std::min(setup_.layout.updated, 1U << 18));
  for (std::size_t at = 0; at < setup_.layout.updated; at += zeros.size()) {
    const std::size_t count = std::min(zeros.size(), setup_.layout.updated - at);
    engine_->write(plan_.gradients, sizeof(float) * at, std::as_bytes(std::span{zeros}.first(count)));
  }
}

void Trainer::load_samples() {
  const std::vector<nn::BufferSpec>& specs = plan_.buffers.all();
  for (BufferId id = 0; id < specs.size(); ++id) engine_->write(id, 0, std::as_bytes(std::span{specs[id].contents}));
  if (plan_.streams) {
    std::vector<uint> columns(setup_.batches.columns());
    std::iota(columns.begin(), columns.end(), 0);
    engine_->write(plan_.order, 0, std::as_bytes(std::span{columns}));
    return;
  }
  engine_->write(plan_.order, 0, std::as_bytes(std::span{order_.all()}));
  for (const Phase set : {kTraining, kHoldout, kTest}) {
    if (set == kHoldout && !setup_.unit.data.given_holdout) continue;
    for (const SampleBuffer& source : plan_.samples[set]) load_all_of(source);
  }
}

// A table's categories are packed, and a file's values may need scaling, so those are written out a block at a time.
void Trainer::load_all_of(const SampleBuffer& source) {
  constexpr std::size_t kBlockBytes = 1 << 24;
  const Samples& samples = *source.samples;
  if (samples.one_hots.empty() && !samples.are_on_disk()) return engine_->write(source.buffer, 0, samples.as_bytes());
  std::vector<std::byte> block;
  for (std::uint64_t sample = 0, at = 0; sample < samples.count; at += block.size()) {
    block.clear();
    if (samples.mapped.file) samples.mapped.file->require_unchanged();
    while (sample < samples.count && block.size() < kBlockBytes) samples.append_sample(sample++, block);
    engine_->write(source.buffer, at, block);
    if (samples.mapped.file) samples.mapped.file->release_pages();
  }
}

void Trainer::stream_batch() {
  std::vector<std::byte> batch;
  for (const SampleBuffer& source : plan_.samples[pass_.phase]) {
    batch.clear();
    source.samples->append_samples(order_.of(pass_.phase).subspan(pass_.position, pass_.live), batch);
    engine_->write(source.buffer, 0, batch);
  }
}

nn::PassInfo Trainer::prepare_pass() {
  pass_ = setup_.batches.pass(pass_number_);
  nn::PassInfo info = setup_.batches.info_of(pass_);
  info.slot = plan_.slot_of(pass_number_);
  if (pass_.phase != kEpochEnd) {
    const bool has_new_order = pass_.phase == kTraining && order_.arrange(pass_.epoch);
    if (plan_.streams) {
      stream_batch();
    } else {
      info.position = order_.start_of(pass_.phase) + pass_.position;
      if (has_new_order) engine_->write(plan_.order, 0, std::as_bytes(order_.of(kTraining)));
    }
  }
  return info;
}

// Queues several steps at once, if they are ordinary ones of one epoch, and come before the pass `end`.
bool Trainer::queue_run(double budget, std::uint64_t end) {
  const bool is_between_passes = op_number_ == 0 && piece_ == 0;
  if (!run_of_steps_ || !is_between_passes || uint{nn::kPassesOfARun} * pass_costs_[kTraining] > budget ||
      pass_number_ + nn::kPassesOfARun > end)
    return false;
  const uint epoch = setup_.batches.pass(pass_number_).epoch;
  for (uint i = 0; i < nn::kPassesOfARun; ++i) {
    const Pass pass = setup_.batches.pass(pass_number_ + i);
    if (pass.phase != kTraining || pass.refreshes || pass.epoch != epoch) return false;
  }
  nn::PassInfos infos{};
  for (nn::PassInfo& info : infos.of_pass) {
    info = prepare_pass();
    ++pass_number_;
  }
  run_of_steps_(infos);
  return true;
}

double Trainer::queue_slice(double budget) {
  if (op_number_ == 0 && piece_ == 0) {
    engine_->begin_pass(prepare_pass());
    if (recordings_[pass_.phase] && !pass_.refreshes && pass_costs_[pass_.phase] <= budget) {
      recordings_[pass_.phase]();
      ++pass_number_;
      return pass_costs_[pass_.phase];
    }
  }
  // A refreshing pass goes from the net's output straight to the update.
  if (pass_.refreshes && op_number_ == plan_.forward_ops) op_number_ = plan_.first_update(kTraining);
  const ReadyOp& op = ops_[pass_.phase][op_number_];
  const double piece_cost = op.cost / op.launcher.pieces;
  const uint left = op.launcher.pieces - piece_;
  // Even shares leave no stub at the op's end.
  const auto shares = static_cast<uint>(std::clamp(left * piece_cost / budget + 0.5, 1.0, 1.0 * left));
  const uint pieces = nn::divide_up(left, shares);
  op.launcher.run(piece_, piece_ + pieces);

  queued_cost_ += pieces * piece_cost;
  piece_ = (piece_ + pieces) % op.launcher.pieces;
  if (piece_ == 0 && ++op_number_ == ops_[pass_.phase].size()) {
    op_number_ = 0;
    queued_cost_ = 0;
    ++pass_number_;
  }
  return pieces * piece_cost;
}

Burst Trainer::end_burst(double cost) {
  return {.passes_done = pass_number_,
          .share_of_next = queued_cost_ / pass_costs_[pass_.phase],
          .cost = cost,
          .ends_epoch = pass_.phase == kEpochEnd && op_number_ == 0 && piece_ == 0,
          .status = engine_->fetch_status()};
}

Burst Trainer::queue_burst(double budget) {
  // A driver's queue is finite, and a call that finds it full spins a core.
  constexpr int kMostLaunches = 150;
  const std::uint64_t first_pass = pass_number_;
  double cost = 0;
  for (int launches = 0; launches < kMostLaunches && cost < budget && has_more(); ++launches) {
    const std::uint64_t before = pass_number_;
    const bool is_run = queue_run(budget - cost, std::min(stop_, first_pass + plan_.slots));
    cost += is_run ? uint{nn::kPassesOfARun} * pass_costs_[kTraining] : queue_slice(budget);
    if (pass_number_ != before && (pass_.phase == kEpochEnd || pass_number_ - first_pass == plan_.slots)) break;
  }
  return end_burst(cost);
}

std::optional<Burst> Trainer::queue_rest_of_update() {
  const bool is_in_pass = op_number_ != 0 || piece_ != 0;
  if (!is_in_pass || std::pair{op_number_, piece_} <= std::pair{plan_.first_update(pass_.phase), 0U})
    return std::nullopt;
  return end_burst(queue_slice(pass_costs_[pass_.phase]));
}

void Trainer::keep_model_as_best() {
  const std::size_t size = sizeof(float) * setup_.layout.model_size;
  std::vector<std::byte> block(std::min<std::size_t>(size, 1 << 22));
  for (std::size_t at = 0; at < size; at += block.size()) {
    const std::span<std::byte> part = std::span{block}.first(std::min(block.size(), size - at));
    engine_->read(plan_.kept_model, at, part);
    engine_->write(plan_.kept_model, size + at, part);
  }
}

Snapshot Trainer::snapshot(const History& history, std::string storage) const {
  return Snapshot::make(
      history, setup_.layout,
      [&](std::span<float> state, std::span<float> kept_model) {
        // The state of a run that has diverged is zero, because NaNs differ between devices.
        if (history.diverged_step == 0) {
          engine_->read(plan_.state, 0, std::as_writable_bytes(state));
        } else {
          std::ranges::fill(state, 0);
        }
        engine_->read(plan_.kept_model, 0, std::as_writable_bytes(kept_model));
      },
      std::move(storage));
}

}  // namespace burro::train
