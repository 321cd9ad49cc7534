// Which value of a mask stands for which class. A unit has this as "masks", and its model keeps it for `predict`.
#pragma once

#include <optional>

#include "workunits/data/formats/mask.h"
#include "workunits/json.h"

namespace burro {

struct MaskClasses {
  static constexpr std::uint8_t kNoClass = 255;

  std::vector<std::uint32_t> values;  // by class; none if the labels did not come from masks
  bool is_stretched = false;          // the pictures were, so the net knows things only at the size that this gave them

  // Finds the classes of some masks, by rising value. Without `unlabelled`, a 255 far above the others is no class.
  // Throws an InputError.
  static MaskClasses of(const std::vector<std::filesystem::path>& masks, const std::optional<std::string>& unlabelled);

  // Returns each pixel's class, or kNoClass. Between the only classes 0 and 255, a grey is of the nearer.
  [[nodiscard]] std::vector<std::uint8_t> labels_of(const Mask& mask) const;

  // Throws an InputError.
  static MaskClasses parse(const Json& object);
  [[nodiscard]] Json canonical() const;
};

}  // namespace burro
