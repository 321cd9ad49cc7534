#pragma once

#include <deque>
#include <memory>

#include "kernels/device/pacer.h"
#include "worker/jobs/train/loop/host_share.h"
#include "worker/jobs/train/loop/trainer.h"
#include "worker/jobs/train/state/best_epoch.h"
#include "worker/run/job.h"
#include "workunits/train/weights/starting_model.h"

namespace burro::train {

Snapshot first_snapshot(const TrainingSetup& setup);
bool is_over(const TrainingSetup& setup, const History& history);
// The fields of result.json, for a run that is over.
Json answer_of(const TrainingSetup& setup, const Snapshot& last);

// Its other files. Both arguments must outlive them.
std::map<std::string, ByteSource> files_of(const TrainingSetup& setup, const Snapshot& last);

// Keeps the trainer fed, and follows the run through the statuses that come back.
class TrainingJob final : public Job {
 public:
  TrainingJob(const TrainingSetup& setup, Plan plan, std::unique_ptr<nn::Engine> engine, const Target& target);

  void advance(Seconds slice) override;
  [[nodiscard]] bool is_finished() const override { return is_over() && is_settled_; }
  [[nodiscard]] Progress progress() const override;

  void settle() override;
  [[nodiscard]] checkpoint::State save() const override { return settled_ ? bytes_of(*settled_) : nullptr; }
  void restore(checkpoint::State state) override;
  void upload() override;
  [[nodiscard]] std::string position() const override { return position_of(history_); }

  [[nodiscard]] Json answer() const override;
  [[nodiscard]] std::map<std::string, ByteSource> files() const override { return files_of(setup_, *settled_); }

  // For a caller that runs a stretch twice. At the stop, advance() waits for the device, and settles only if asked to.
  enum class AtStop : std::uint8_t { kSettle, kOnlyWait };
  void stop_at(std::uint64_t pass, AtStop at_stop);
  [[nodiscard]] bool has_stopped() const { return has_ended_early() || passes_done() >= trainer_.stop(); }
  [[nodiscard]] bool has_ended_early() const { return history_.diverged_step != 0 || best_.is_out_of_patience(); }
  // A snapshot without bytes stands for the first, so that holding on to that one takes no memory.
  [[nodiscard]] const std::shared_ptr<const Snapshot>& settled() const { return settled_; }
  [[nodiscard]] checkpoint::State bytes_of(const Snapshot& snapshot) const;
  // Call it only while no launch is under way.
  void go_back_to(std::shared_ptr<const Snapshot> snapshot);
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] std::uint64_t passes_done() const { return history_.passes_done; }
  [[nodiscard]] std::string position_of(const History& history) const;
  [[nodiscard]] nn::Engine& engine() const { return trainer_.engine(); }
  [[nodiscard]] const Plan& plan() const { return trainer_.plan(); }

 private:
  [[nodiscard]] bool is_over() const { return has_ended_early() || passes_done() == setup_.batches.end_pass(); }
  [[nodiscard]] double pending_cost() const;
  void feed_trainer();
  void wait_a_little();
  void wait_for_whole_passes();
  // Gives the cost of the bursts that had finished.
  double collect_bursts();
  void take_status(const Burst& burst);
  void end_epoch(std::uint64_t state_total);

  const TrainingSetup& setup_;
  Trainer trainer_;
  Pacer pacer_;
  HostShare host_share_;
  std::shared_ptr<const Snapshot> settled_;
  AtStop at_stop_ = AtStop::kSettle;
  bool is_settled_ = true;
  History history_;                       // as far as the statuses go
  BestEpoch best_{setup_.unit.patience};  // of that history
  double share_of_next_ = 0;
  std::uint64_t state_total_ = 0;  // the status's running sum, at the last epoch's end
  bool has_started_ = false;
  std::uint64_t beats_ = 0;
  uint last_logged_epoch_ = 0;
  std::deque<Burst> pending_;
  Stopwatch lifetime_;
  Stopwatch since_logged_;
};

}  // namespace burro::train
