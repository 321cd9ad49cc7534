#include "worker/jobs/collatz/kind.h"

#include "worker/jobs/collatz/check.h"
#include "worker/jobs/collatz/goal_type.h"

namespace burro::collatz {
namespace {

std::unique_ptr<Unit> parse(const Json& object, const Locate& /*locate*/) { return type_in(object).parse(object); }

double cost_at(const GoalType::Cost& cost, const BigInt& start) { return cost.base + cost.per_bit * bit_length(start); }

}  // namespace

double flops_per_start(Goal goal, const BigInt& start) { return cost_at(type_of(goal).flops, start); }

double core_seconds_per_start(Goal goal, const BigInt& start) { return cost_at(type_of(goal).core_seconds, start); }

const Kind& kind() {
  static const Kind search{CollatzUnit::kKind, "Burro Collatz search", parse, {}, {check, make_audit}};
  return search;
}

}  // namespace burro::collatz
