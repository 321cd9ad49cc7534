// How a campaign's jobs are sent out and trusted.
#pragma once

#include "worker/run/kind.h"
#include "worker/run/unit.h"

namespace burro::server {

inline constexpr double kFlopsOfH200 = 64e12;  // and of an H100

inline constexpr std::array kPolicyKeys{"copies", "adaptive", "deadline_days", "priority", "run_on"};

struct Policy {
  enum class RunOn : std::uint8_t { kAny, kCpu, kGpu };

  std::uint64_t copies = 2;
  bool is_adaptive = false;  // one copy may do, if it comes from a proven host
  bool has_legs = false;     // so other work waits for each unit
  std::uint64_t audit_segments = 0;
  std::uint64_t audit_one_in = 1;  // of the results, drawn by lot
  Seconds deadline = std::chrono::days{7};
  double priority = 1;
  std::optional<RunOn> run_on;  // none: by each unit's size

  // Throws an InputError.
  static Policy parse(const Json& description);

  bool operator==(const Policy&) const = default;

  // Throws an InputError if one copy is to do, and nothing but a second run can prove a result of this kind.
  void require_proof_for(const Kind& kind) const;
  // Draws by the system's own randomness, so that no volunteer can foresee it.
  [[nodiscard]] bool draws_audit() const;
  // Returns the ending of the name of the app that may take such a unit.
  [[nodiscard]] std::string queue_for(const Needs& needs) const;
};

// The least memory of the GPUs that take work from a queue. "_gpu8" is for cards that are sold as 8 GB or more.
std::uint64_t gpu_bytes_of_queue(std::string_view queue);

}  // namespace burro::server
