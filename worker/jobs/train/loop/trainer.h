// Queues the passes of a run on an engine, a burst at a time. It never waits, except to read the state.
#pragma once

#include <memory>
#include <optional>

#include "kernels/nn/engine.h"
#include "worker/jobs/train/state/setup.h"
#include "worker/jobs/train/state/snapshot.h"

namespace burro::train {

// Some launches, and then a copy of the status. It may end in the middle of a pass, or of an op.
struct Burst {
  std::uint64_t passes_done = 0;  // once the burst has finished
  double share_of_next = 0;       // of the pass after those
  double cost = 0;
  bool ends_epoch = false;
  nn::PendingStatus status;
};

class Trainer {
 public:
  // Allocates the buffers and compiles the kernels.
  Trainer(const TrainingSetup& setup, Plan plan, std::unique_ptr<nn::Engine> engine);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] nn::Engine& engine() const { return *engine_; }

  // Call it once, before the first burst.
  void load_samples();
  // Puts the run at a snapshot. Call it before the first burst, and later only while no burst is pending.
  void go_to(const Snapshot& snapshot);

  // No pass with this number or a later one is begun.
  void stop_at(std::uint64_t pass) { stop_ = pass; }
  [[nodiscard]] std::uint64_t stop() const { return stop_; }
  [[nodiscard]] bool has_more() const { return pass_number_ < stop_; }
  // Queues launches of about this cost, or less. An epoch's end is the last of its burst.
  Burst queue_burst(double budget);
  // Queues the rest of an op, in a pass that has begun to change the state.
  std::optional<Burst> queue_rest_of_update();

  // Makes the model of the epoch that has just ended the best one. No later burst may be pending.
  void keep_model_as_best();

  // Waits for all bursts. The history is that of the passes that they end with.
  [[nodiscard]] Snapshot snapshot(const History& history, std::string storage) const;

 private:
  struct ReadyOp {
    nn::Launcher launcher;
    double cost = 0;
  };

  nn::PassInfo prepare_pass();
  bool queue_run(double budget, std::uint64_t end);
  void load_all_of(const SampleBuffer& source);
  void stream_batch();
  // Gives the cost of what it queued.
  double queue_slice(double budget);
  Burst end_burst(double cost);

  const TrainingSetup& setup_;
  Plan plan_;
  std::unique_ptr<nn::Engine> engine_;
  SampleOrder order_;
  std::array<std::vector<ReadyOp>, kPhases> ops_;
  std::array<double, kPhases> pass_costs_{};
  std::array<std::function<void()>, kPhases> recordings_;   // of whole passes, if the engine makes any
  std::function<void(const nn::PassInfos&)> run_of_steps_;  // likewise, for a net with few ops

  std::uint64_t stop_ = setup_.batches.end_pass();

  // What is queued next.
  std::uint64_t pass_number_ = 0;
  std::size_t op_number_ = 0;
  uint piece_ = 0;
  // Of the pass that was begun last.
  Pass pass_;
  double queued_cost_ = 0;
};

}  // namespace burro::train
