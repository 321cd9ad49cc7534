// Which samples of the training set are kept for validation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nn/graph/random_streams.h"
#include "workunits/json.h"

namespace burro {

// Fisher and Yates' shuffle. The standard library's may differ from one version to the next.
void shuffle_numbers(std::span<std::uint32_t> numbers, nn::RandomStream stream, std::uint32_t draw);

// The numbers of the samples, each list in ascending order.
struct Partition {
  std::vector<std::uint32_t> training;
  std::vector<std::uint32_t> held_out;
};

Partition partition_by(const std::vector<bool>& is_held_out);

// It is a share of the samples, one of several folds, or nothing.
struct Holdout {
  static constexpr std::uint32_t kMaxFolds = 1000;

  enum class By : std::uint8_t { kChance, kEnd, kGroups };

  float share = 0;
  std::uint32_t folds = 0;
  std::uint32_t fold = 0;  // from 1
  bool stratifies = false;
  std::optional<std::uint64_t> seed;  // if it is not the unit's
  By by = By::kChance;
  std::vector<std::uint32_t> groups;  // of each sample, numbered in the order in which they first come

  // Where the other keys do not tell which samples are held out, the canonical form has their count and digest.
  struct Listing {
    std::uint64_t count = 0;
    std::string digest;
    std::vector<std::uint32_t> samples;  // none if the canonical form was parsed
  };
  std::optional<Listing> listing;

  [[nodiscard]] bool exists() const { return share != 0 || folds != 0; }
  // How many of the samples are held out. If any are, some are left for training.
  [[nodiscard]] std::uint64_t count_of(std::uint64_t samples) const;
  // `labels` has each sample's class, and is read only to stratify.
  [[nodiscard]] Partition draw(std::uint64_t samples, std::span<const float> labels, std::uint64_t unit_seed) const;

  // These read and write the keys of a unit's `data`, as typed or canonical. The caller finds the groups.
  static Holdout parse(const Json& data);
  void add_to(Json& data) const;
};

}  // namespace burro
