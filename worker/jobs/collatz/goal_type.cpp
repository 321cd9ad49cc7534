#include "worker/jobs/collatz/goal_type.h"

#include "worker/jobs/collatz/check.h"

namespace burro::collatz {
namespace {

template <typename Parsed>
std::unique_ptr<SearchUnit> parse_as(const Json& object) {
  return unit_of(Parsed::parse(object));
}

constexpr GoalType kDelayType{.parse = parse_as<CollatzUnit>,
                              .check = check_records,
                              .audit_segment = audit_records,
                              .value_key = "delay",
                              .records_title = "The longest path so far",
                              .total_key = "total_delay",
                              .total_title = "Total delay",
                              .flops = {100, 0.25},
                              .core_seconds = {5.6e-9, 1.9e-11}};

constexpr GoalType kConvergeType{.parse = parse_as<CollatzUnit>,
                                 .check = check_records,
                                 .audit_segment = audit_records,
                                 .value_key = "peak",
                                 .value_is_steps = false,
                                 .records_title = "The highest path so far",
                                 .has_total = false,
                                 .total_key = "total_delay",  // a campaign's stored progress has a zero of this name
                                 .flops = {0.8},
                                 .core_seconds = {1.16e-10}};

constexpr GoalType kGlideType{.parse = parse_as<CollatzUnit>,
                              .check = check_records,
                              .audit_segment = audit_records,
                              .value_key = "glide",
                              .records_title = "The longest glide so far",
                              .flops = {0.8},
                              .core_seconds = {1.16e-10}};

constexpr GoalType kVerifyType{.parse = parse_as<VerifyUnit>,
                               .check = check_lists,
                               .audit_segment = audit_lists,
                               .value_key = "glide",
                               .records_title = "The longest glide so far"};

}  // namespace

const GoalType& type_of(Goal goal) {
  static constexpr std::array<GoalType, kGoalNames.size()> kTypes{kDelayType, kConvergeType, kGlideType, kVerifyType};
  return kTypes.at(static_cast<std::size_t>(goal));
}

const GoalType& type_in(const Json& unit) { return type_of(collatz_goal_in(unit)); }

}  // namespace burro::collatz
