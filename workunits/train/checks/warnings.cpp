#include "workunits/train/checks/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "nn/arithmetic/arithmetic.h"

namespace burro {
namespace {

bool is_sorted_by_class(const TrainUnit& unit) {
  const std::optional<Samples>& labels = unit.data.train.y;
  if (!unit.data_needs().may_have_words() || !labels || !labels->has_values() || labels->corpus ||
      labels->shape.size() != 1)
    return false;
  std::set<long> classes;
  long last = 0;
  for (const std::uint32_t sample : unit.partition().training) {
    const long label = std::lround(labels->value(sample));
    if (!classes.insert(label).second && label != last) return false;
    last = label;
  }
  return classes.size() > 1;
}

}  // namespace

std::vector<std::string> warnings_about(const TrainUnit& unit) {
  std::vector<std::string> warnings;
  if (unit.arithmetic != nn::Arithmetic::kFloat32 &&
      std::ranges::count(nn::operand_types(unit.net, unit.arithmetic), nn::ElementType::kI8x4) == 0)
    warnings.push_back(fmt::format(R"("arithmetic": {} changes nothing in this net, whose products all stay in fp32)",
                                   static_cast<unsigned>(unit.arithmetic)));
  if (const std::uint64_t dropped = unit.training_samples() - unit.samples_per_epoch(); dropped > 0 && !unit.shuffle)
    warnings.push_back(
        fmt::format(R"(with "drop_last" and no "shuffle", the last {} samples are never trained on)", dropped));
  if (!unit.shuffle && unit.steps_through_samples() > 1 && is_sorted_by_class(unit))
    warnings.emplace_back(R"(the samples are sorted by class, so each batch teaches only some; leave "shuffle" on)");
  for (const std::string& layer : unit.fresh) {
    if (unit.frozen.contains(layer))
      warnings.push_back(fmt::format(R"({} is both "fresh" and in "freeze", so it stays random)", layer));
  }
  if (unit.patience != 0 && !unit.keeps_best)
    warnings.emplace_back(R"("patience" ends the run some epochs after its best one; "keep": "best" keeps that model)");
  return warnings;
}

}  // namespace burro
