// The rules by which a training unit, as typed, resolves to its canonical form.
//
// A canonical unit never changes its meaning. But the first edition of the rules gave some files a wrong one, and the
// current edition corrects or refuses those. Work that was begun under the first edition is still read by it.
// worker/jobs/train/first_edition.h recognises such work.
#pragma once

#include <string>

#include "support/errors.h"

namespace burro {

// The unit's files are whole and it could run, but its result would be wrong.
struct UnsoundUnitError : InputError {
  using InputError::InputError;
};

struct Edition {
  bool is_first = false;

  // Throws for a fault that the first edition let pass. Under that edition it returns.
  void refuse(const std::string& message) const {
    if (!is_first) throw UnsoundUnitError{message};
  }
};

inline constexpr Edition kFirstEdition{.is_first = true};

}  // namespace burro
