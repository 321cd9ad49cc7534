#include "server/campaigns/policy.h"

#include <fmt/core.h>

#include <charconv>
#include <random>

#include "support/errors.h"
#include "workunits/fields.h"

namespace burro::server {

Policy Policy::parse(const Json& description) {
  constexpr std::uint64_t kMostCopies = 5;
  Policy policy;
  policy.copies = count_field(description, "copies", 1, kMostCopies).value_or(policy.copies);
  policy.is_adaptive = flag_field(description, "adaptive").value_or(false);
  if (policy.is_adaptive && policy.copies == 1) {
    throw InputError{R"("adaptive" needs two "copies" or more, which are for the hosts that are not proven)"};
  }
  if (const auto days = float_field(description, "deadline_days", 0.001F, 365)) {
    policy.deadline = Seconds{std::chrono::days{1}} * *days;
  }
  policy.priority = float_field(description, "priority", 0.001F, 1000).value_or(1);
  if (const auto choice = choice_field(description, "run_on", {"any", "cpu", "gpu"})) {
    policy.run_on = static_cast<RunOn>(*choice);
  }
  return policy;
}

void Policy::require_proof_for(const Kind& kind) const {
  if (copies < 2 && kind.checker.make_audit == nullptr)
    throw InputError{R"(training needs two "copies" or more: only a second run can prove a training result)"};
}

bool Policy::draws_audit() const { return audit_segments > 0 && std::random_device{}() % audit_one_in == 0; }

std::string Policy::queue_for(const Needs& needs) const {
  // A volunteer's core may be slower than ours, and is not on all day.
  const bool suits_core = Seconds{needs.core_seconds} <= std::min<Seconds>(deadline / 4, std::chrono::hours{12});
  const bool fits_every_gpu = needs.gpu_bytes <= gpu_bytes_of_queue(kGpusOnly);
  const RunOn devices = run_on.value_or(suits_core ? RunOn::kAny : RunOn::kGpu);
  if (devices == RunOn::kAny && fits_every_gpu) return std::string{kAnyDevice};
  if (devices == RunOn::kCpu || (devices == RunOn::kAny && suits_core)) return std::string{kCpusOnly};
  std::string queue{kGpusOnly};
  for (std::uint64_t size = 2; gpu_bytes_of_queue(queue) < needs.gpu_bytes; size *= 2)
    queue = fmt::format("{}{}", kGpusOnly, size);
  return queue;
}

std::uint64_t gpu_bytes_of_queue(std::string_view queue) {
  constexpr std::uint64_t kSmallestGpu = 768 << 20;
  constexpr std::uint64_t kReportedOfEachGigabyte = 896 << 20;  // drivers keep some to themselves
  std::uint64_t size = 0;
  if (queue.starts_with(kGpusOnly)) std::from_chars(queue.data() + kGpusOnly.size(), queue.data() + queue.size(), size);
  return std::max(kSmallestGpu, size * kReportedOfEachGigabyte);
}

}  // namespace burro::server
