// A parsed unit of any kind: all that it takes to run one.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "support/files.h"
#include "worker/run/job.h"
#include "worker/run/kind.h"
#include "workunits/side_file.h"

namespace burro {

// What a unit asks of a volunteer's machine, beyond what any task does.
struct Needs {
  double flops = 0;                // or the time of as many
  std::uint64_t memory_bytes = 0;  // of the host, when the CPU engine runs it
  std::uint64_t checkpoint_bytes = 0;
  std::vector<std::uint64_t> output_bytes;  // the most for result.json, and for each of the kind's other outputs
  double core_seconds = 0;                  // on one core of the reference CPU of docs/performance.md
  std::uint64_t gpu_bytes = 0;              // the least memory of a GPU that can run it
  std::optional<std::uint64_t> memory_beside_gpu_bytes;  // of the host, when a GPU runs it; if unknown, memory_bytes
};

class Unit {
 public:
  virtual ~Unit() = default;

  [[nodiscard]] virtual const Kind& kind() const = 0;
  [[nodiscard]] virtual Json canonical() const = 0;
  // What is left of a canonical unit without the keys that only say how long this unit runs. Units that agree in the
  // rest share checkpoints, so a longer one carries on where a shorter one ended.
  [[nodiscard]] virtual Json lineage(Json canonical) const = 0;
  // A sentence on why this unit cannot carry on from a run of another length, if one might expect it to.
  [[nodiscard]] virtual std::string why_length_is_fixed() const { return {}; }
  [[nodiscard]] virtual Needs needs() const = 0;
  // Lines for the log.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  // How its author could make it much faster on this target, or nothing.
  [[nodiscard]] virtual std::string advice_for(const Target& /*target*/) const { return {}; }
  // The unit must outlive the job. Throws a WrongAnswerError if the device fails a short test of the job's kernels.
  [[nodiscard]] virtual std::unique_ptr<Job> make_job(const Target& target) const = 0;
  // The fields of the result, if the state is the one in which this unit ends. It needs no device.
  [[nodiscard]] virtual std::optional<Json> answer_in(const checkpoint::State& state) const = 0;

  // What a person's folder of this unit holds beside the checkpoints and the outputs.
  [[nodiscard]] virtual SideFiles side_files(bool /*is_finished*/) const { return {}; }

  std::filesystem::path file;  // canonical; empty if a name stands for the unit
  InputPaths inputs;           // that file, and those that it names
};

}  // namespace burro
