// Draws a data set's holdout so that every class stays in training.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/byte_stream.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/data/data_set.h"

namespace burro {
namespace {

using Classes = std::set<float>;

// A probability counts as the nearer of two classes.
std::vector<float> class_of_each(const Samples& labels) {
  std::vector<float> classes;
  for (std::uint64_t i = 0; i < labels.count; ++i) classes.push_back(std::round(labels.value(i)));
  return classes;
}

Classes classes_in(const std::vector<float>& labels, const std::vector<std::uint32_t>& samples) {
  Classes classes;
  for (const std::uint32_t sample : samples) classes.insert(labels[sample]);
  return classes;
}

Classes lacking_from(const Classes& some, Classes wanted, const DataNeeds& needs) {
  std::erase_if(wanted, [&](float label) { return some.contains(label); });
  if (needs.ignored_label) wanted.erase(static_cast<float>(*needs.ignored_label));
  return wanted;
}

std::string classes_text(const Classes& classes, const DataSet& set) {
  std::vector<std::string> names;
  for (const float label : classes)
    names.push_back(set.class_names.empty() ? fmt::format("{}", label)
                                            : excerpt(set.class_names.at(static_cast<std::size_t>(label))));
  return fmt::format("the class{} {}", names.size() > 1 ? "es" : "", listed(names));
}

// The first held-out sample of each of these classes goes back to training, with its whole group.
Partition with_classes_returned(const Partition& drawn, Classes lost, const std::vector<float>& labels,
                                const std::vector<std::uint32_t>& groups) {
  const auto group_of = [&](std::uint32_t sample) { return groups.empty() ? sample : groups[sample]; };
  std::set<std::uint32_t> returned;
  for (const std::uint32_t sample : drawn.held_out) {
    if (lost.erase(labels[sample]) > 0) returned.insert(group_of(sample));
  }
  std::vector<bool> is_held(labels.size());
  for (const std::uint32_t sample : drawn.held_out) is_held[sample] = !returned.contains(group_of(sample));
  return partition_by(is_held);
}

Holdout::Listing listing_of(const Partition& partition) {
  return {partition.held_out.size(), sha256(raw_bytes(std::span{partition.held_out})), partition.held_out};
}

void warn_of_absent_classes(const DataSet& set, const Partition& partition, const std::vector<float>& labels,
                            const DataNeeds& needs) {
  const Classes trained = classes_in(labels, partition.training);
  const Classes unscored = lacking_from(classes_in(labels, partition.held_out), trained, needs);
  if (set.holdout.exists() && !unscored.empty()) {
    log::warning(
        "the holdout has no sample of {}; {}", classes_text(unscored, set),
        set.holdout.stratifies ? "there are too few samples" : R"("stratify": true splits each class in proportion)");
  }
  for (const auto& [split, name] : {std::pair{&set.given_holdout, "holdout"}, {&set.test, "test set"}}) {
    const std::vector<float> scored = *split ? class_of_each((*split)->y.value()) : std::vector<float>{};
    const Classes unknown = lacking_from(trained, {scored.begin(), scored.end()}, needs);
    if (!unknown.empty()) log::warning("only the {} has {}; the net cannot learn it", name, classes_text(unknown, set));
  }
}

}  // namespace

Partition DataSet::partition(std::uint64_t unit_seed) const {
  if (holdout.listing) {
    std::vector<bool> is_held(train.x.count);
    for (const std::uint32_t sample : holdout.listing->samples) is_held[sample] = true;
    return partition_by(is_held);
  }
  // Neighbouring samples of a text are alike, so its holdout is its end.
  if (context != 0) {
    std::vector<bool> is_held(training_count());
    is_held.resize(train.x.count, true);
    return partition_by(is_held);
  }
  std::vector<float> labels;
  for (std::uint64_t i = 0; holdout.stratifies && i < train.x.count; ++i) labels.push_back(train.y.value().value(i));
  return holdout.draw(train.x.count, labels, unit_seed);
}

void DataSet::settle_holdout(std::uint64_t unit_seed, const DataNeeds& needs) {
  if (!train.x.has_values() || train.x.corpus) return;
  holdout.listing.reset();
  const bool has_classes = needs.may_have_words() && train.y && train.y->shape.size() == 1;
  if (!has_classes && holdout.by != Holdout::By::kGroups) return;
  Partition drawn = partition(unit_seed);
  if (holdout.by == Holdout::By::kGroups) holdout.listing = listing_of(drawn);
  if (!has_classes) return;
  const std::vector<float> labels = class_of_each(*train.y);
  const Classes lost = lacking_from(classes_in(labels, drawn.training), classes_in(labels, drawn.held_out), needs);
  if (!lost.empty() && !needs.edition.is_first) {
    const std::string fault = "the holdout would take every sample of " + classes_text(lost, *this);
    const std::uint64_t planned = drawn.held_out.size();
    drawn = with_classes_returned(drawn, lost, labels, holdout.groups);
    // The rest of such a class would be scored by a net that has seen one sample of it.
    const auto is_lost = [&](std::uint32_t sample) { return lost.contains(labels[sample]); };
    if (holdout.by == Holdout::By::kEnd && !holdout.stratifies && std::ranges::any_of(drawn.held_out, is_lost))
      throw InputError{fault + R"(, as it is one block of the samples; "stratify": true takes a block of each class)"};
    if (drawn.held_out.empty()) throw InputError{fault + R"(, and nothing else; leave out "holdout", or add samples)"};
    log::detail("{} of the held-out samples go to training, as {}", planned - drawn.held_out.size(), fault);
    holdout.listing = listing_of(drawn);
  }
  warn_of_absent_classes(*this, drawn, labels, needs);
}

}  // namespace burro
