#include "worker/jobs/train/loop/job.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/log.h"
#include "support/system.h"
#include "worker/jobs/train/state/metrics.h"
#include "worker/jobs/train/state/state_file.h"

namespace burro::train {
namespace {

// Memory for a snapshot of any point of the run. Fresh pages are slow to get, so the old snapshot's are reused.
std::string storage_for(const TrainingSetup& setup, checkpoint::State old = nullptr) {
  const std::uint64_t size = Snapshot::size_for(setup.batches.epochs(), setup.layout);
  if (std::string storage = checkpoint::recycled(std::move(old)); storage.capacity() >= size) return storage;
  system::trim_heap();
  std::string storage;
  storage.reserve(size);
  system::prefer_large_pages({storage.data(), storage.capacity()});
  return storage;
}

// Whether the unit, which is over, ends with a state file and not with a model.
bool ends_with_state(const TrainingSetup& setup, const History& history) {
  const std::optional<Leg>& leg = setup.unit.leg;
  if (!leg || leg->only_scores()) return false;
  return leg->is_of_round() || (history.diverged_step == 0 && leg->until < setup.batches.steps() &&
                                !best_epoch_in(setup.unit, history).is_out_of_patience());
}

ModelFile output_of(const TrainingSetup& setup, const Snapshot& last) {
  return ends_with_state(setup, last.history) ? state_file_of(setup, last)
                                              : setup.model_file(last.model_of_result(setup.layout));
}

}  // namespace

Snapshot first_snapshot(const TrainingSetup& setup) {
  return Snapshot::make(
      setup.start, setup.layout,
      [&](std::span<float> state, std::span<float> kept_model) { write_first_state(setup, state, kept_model); },
      storage_for(setup));
}

bool is_over(const TrainingSetup& setup, const History& history) {
  return history.diverged_step != 0 || history.passes_done == setup.batches.end_pass() ||
         best_epoch_in(setup.unit, history).is_out_of_patience();
}

Json answer_of(const TrainingSetup& setup, const Snapshot& last) {
  const History& history = last.history;
  const char* status = ends_with_state(setup, history) ? "paused" : "done";
  Json answer{{"status", history.diverged_step == 0 ? status : "diverged"},
              {"model", safetensors_digest(output_of(setup, last))},
              {"epochs", epochs_json(setup.unit, setup.batches, history)}};
  if (history.diverged_step != 0) answer["diverged_step"] = history.diverged_step;
  if (setup.unit.keeps_best && !history.epochs.empty())
    answer["best_epoch"] = best_epoch_in(setup.unit, history).number();
  return answer;
}

std::map<std::string, ByteSource> files_of(const TrainingSetup& setup, const Snapshot& last) {
  return {{std::string{kModelName}, [&](const ByteSink& sink) { write_safetensors(output_of(setup, last), sink); }}};
}

TrainingJob::TrainingJob(const TrainingSetup& setup, Plan plan, std::unique_ptr<nn::Engine> engine,
                         const Target& target)
    : setup_{setup}, trainer_{setup, std::move(plan), std::move(engine)}, pacer_{target}, host_share_{target} {
  go_back_to(std::make_shared<Snapshot>(Snapshot{.history = setup.start}));
}

void TrainingJob::stop_at(std::uint64_t pass, AtStop at_stop) {
  trainer_.stop_at(pass);
  at_stop_ = at_stop;
}

void TrainingJob::upload() {
  if (std::exchange(has_started_, true)) return;
  trainer_.load_samples();
  go_back_to(settled_);
}

void TrainingJob::advance(Seconds slice) {
  upload();
  pacer_.note_slice_begun();
  const Stopwatch stopwatch;
  while (!has_stopped()) {
    is_settled_ = false;
    feed_trainer();
    wait_a_little();
    const double cost = collect_bursts();
    pacer_.note_finished(cost, pending_.empty());
    if (stopwatch.elapsed() >= slice) break;
  }
  if (has_stopped()) at_stop_ == AtStop::kSettle ? settle() : wait_for_whole_passes();
  pacer_.note_slice_ended();
}

double TrainingJob::pending_cost() const {
  double cost = 0;
  for (const Burst& burst : pending_) cost += burst.cost;
  return cost;
}

void TrainingJob::feed_trainer() {
  constexpr double kLeastBudget = 1e6;
  if (pending_.empty()) pacer_.note_queue_empty();
  // What follows an epoch may depend on its held-out loss, which only the host works out.
  const auto awaits_loss = [&] {
    return setup_.unit.watches_holdout() && !pending_.empty() && pending_.back().ends_epoch;
  };
  while (trainer_.has_more() && !awaits_loss() && pending_.size() < nn::kMaxPendingStatuses &&
         pacer_.wants_more(pending_cost())) {
    pending_.push_back(trainer_.queue_burst(std::max(pacer_.launch_size(), kLeastBudget)));
    system::nap(host_share_.rest(lifetime_.elapsed(), system::thread_cpu_time()));
  }
}

void TrainingJob::wait_a_little() {
  if (!pending_.front().status.is_ready()) system::nap(pacer_.next_nap(pending_cost()));
}

double TrainingJob::collect_bursts() {
  double cost = 0;
  for (; !pending_.empty() && pending_.front().status.is_ready(); pending_.pop_front()) {
    take_status(pending_.front());
    cost += pending_.front().cost;
    ++beats_;
  }
  return cost;
}

void TrainingJob::take_status(const Burst& burst) {
  const std::byte* bytes = burst.status.bytes();
  nn::Status status{};
  std::memcpy(&status, bytes, sizeof status);
  for (; history_.passes_done < burst.passes_done && history_.diverged_step == 0; ++history_.passes_done) {
    const Pass pass = setup_.batches.pass(history_.passes_done);
    if (pass.step >= status.alarm) {
      history_.diverged_step = status.alarm;
      history_.current = {};
      return;
    }
    if (pass.phase == kEpochEnd) {
      end_epoch(std::uint64_t{status.state_sum_high} << 32 | status.state_sum_low);
      continue;
    }
    if (pass.refreshes) continue;
    const float* scores = reinterpret_cast<const float*>(bytes) + trainer_.plan().slot_of(history_.passes_done);
    for (double& sum : history_.current.sums[pass.phase]) {
      for (uint column = 0; column < pass.live; ++column) sum += scores[column];
      scores += setup_.batches.columns();
    }
  }
  share_of_next_ = burst.share_of_next;
}

void TrainingJob::end_epoch(std::uint64_t state_total) {
  constexpr uint kAllAreLogged = 100;
  constexpr Seconds kLogInterval{2};
  history_.current.state_sum = state_total - std::exchange(state_total_, state_total);
  history_.epochs.push_back(std::exchange(history_.current, {}));
  if (setup_.unit.watches_holdout() && best_.add(holdout_loss_of(setup_.unit, history_.epochs.back())) &&
      setup_.unit.keeps_best)
    trainer_.keep_model_as_best();
  const auto done = static_cast<uint>(history_.epochs.size());
  const uint epochs = setup_.batches.epochs();
  if (done <= last_logged_epoch_) return;
  last_logged_epoch_ = done;
  if (epochs > kAllAreLogged && done != epochs && !has_ended_early() && since_logged_.elapsed() < kLogInterval) return;
  since_logged_.restart();
  const bool is_round = setup_.unit.leg && setup_.unit.leg->is_of_round();
  log::info("{}: {}", is_round ? "This leg" : fmt::format("Epoch {}/{}", done, epochs),
            epoch_text(setup_.unit, setup_.batches, done - 1, history_.epochs.back()));
}

void TrainingJob::wait_for_whole_passes() {
  for (bool is_whole = false; !is_whole;) {
    for (; !pending_.empty(); collect_bursts()) wait_a_little();
    std::optional<Burst> rest = trainer_.queue_rest_of_update();
    is_whole = !rest;
    if (rest) pending_.push_back(std::move(*rest));
  }
}

void TrainingJob::settle() {
  if (is_settled_) return;
  wait_for_whole_passes();
  // The old snapshot goes first: with the one that was checked last, three would be in memory at once.
  checkpoint::State old = settled_->bytes;
  settled_.reset();
  settled_ = std::make_shared<Snapshot>(trainer_.snapshot(history_, storage_for(setup_, std::move(old))));
  is_settled_ = true;
}

checkpoint::State TrainingJob::bytes_of(const Snapshot& snapshot) const {
  return snapshot.bytes ? snapshot.bytes : first_snapshot(setup_).bytes;
}

void TrainingJob::go_back_to(std::shared_ptr<const Snapshot> snapshot) {
  settled_ = std::move(snapshot);
  history_ = settled_->history;
  best_ = best_epoch_in(setup_.unit, history_);
  state_total_ = 0;
  share_of_next_ = 0;
  is_settled_ = true;
  if (!has_started_) return;
  if (!settled_->bytes) settled_ = std::make_shared<Snapshot>(first_snapshot(setup_));
  trainer_.go_to(*settled_);
}

void TrainingJob::restore(checkpoint::State state) {
  go_back_to(std::make_shared<Snapshot>(Snapshot::decode(std::move(state), setup_.batches, setup_.layout)));
}

Progress TrainingJob::progress() const {
  const BatchSchedule& batches = setup_.batches;
  Progress progress{.done = batches.samples_before(history_.passes_done),
                    .total = batches.samples_before(batches.end_pass()),
                    .noun = "samples",
                    .beats = beats_};
  if (is_over()) return progress;
  const Pass next = batches.pass(history_.passes_done);
  if (!next.refreshes) progress.done += share_of_next_ * next.live;
  const auto epoch = static_cast<uint>(history_.epochs.size());
  progress.note = fmt::format("epoch {}/{}", epoch + 1, batches.epochs());
  if (const uint trained = batches.trained_before(history_.passes_done); trained != 0) {
    progress.note += ", " + metrics_text(metrics_of(setup_.unit, history_.current.sums[kTraining], trained));
  } else if (epoch != 0) {
    progress.note += ", " + metrics_text(metrics_of(setup_.unit, history_.epochs.back().sums[kTraining],
                                                    batches.samples_in(epoch - 1, kTraining)));
  }
  return progress;
}

std::string TrainingJob::position_of(const History& history) const {
  if (train::is_over(setup_, history)) return "the end";
  const Pass next = setup_.batches.pass(history.passes_done);
  return fmt::format("epoch {}/{}, after step {}", history.epochs.size() + 1, setup_.batches.epochs(),
                     next.step - (next.phase == kTraining && !next.refreshes ? 1 : 0));
}

Json TrainingJob::answer() const { return answer_of(setup_, *settled_); }

}  // namespace burro::train
