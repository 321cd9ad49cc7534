// Recognises work that was begun under the first edition of the rules, so that it ends as it began.
//
// No key selects that edition. It applies to a unit that an earlier release stored in a campaign, and to a unit whose
// digest under it, and only under it, is that of a checkpoint, a result or a leg's state.
#pragma once

#include "worker/run/unit.h"
#include "workunits/edition.h"

namespace burro::train {

// A campaign names its data files by so many digits of their SHA-256, and ".gz".
inline constexpr std::size_t kStoredNameDigits = 24;

// Parses a training unit by the edition that its earlier work asks for. `folder` may hold a checkpoint or a result of
// it, and `own_folder`, where its file is, may be a campaign's export. Either may be empty.
std::unique_ptr<Unit> parse_as_begun(const Json& object, const Locate& locate, const std::filesystem::path& folder = {},
                                     const std::filesystem::path& own_folder = {});

}  // namespace burro::train
