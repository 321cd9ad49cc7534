#include "kernels/collatz/searcher.h"

#include "kernels/collatz/device_searcher.h"
#include "kernels/collatz/twin.h"

namespace burro::collatz {
namespace {

class HostSearcher final : public Searcher {
 public:
  explicit HostSearcher(Task task) : task_{std::move(task)} {}

  [[nodiscard]] std::uint64_t longest_piece() const override { return task_.longest_piece; }
  PendingPiece start(const Piece& piece, const Bars& /*bars*/) override { return search_on_host(task_, piece); }

 private:
  Task task_;
};

}  // namespace

std::unique_ptr<Searcher> make_searcher(const Task& task, const Target& target, const Tuning& tuning) {
  if (!target.device) return std::make_unique<HostSearcher>(task);
  const auto make = task.goal == Goal::kDelay ? make_delay_searcher : make_converge_searcher;
  return opencl::guarded([&] { return make(task, target, tuning); });
}

PendingPiece search_on_host(const Task& task, const Piece& piece) {
  return {.is_ready = [] { return true; },
          .collect = [findings = search_plainly(task.goal, piece, task.step_limit)] { return findings; }};
}

}  // namespace burro::collatz
