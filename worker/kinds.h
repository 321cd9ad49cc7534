// The list of the kinds of work unit, and the way from a file or a result to its kind.
#pragma once

#include "worker/run/unit.h"

namespace burro {

const std::vector<Kind>& kinds();
std::vector<std::string_view> kind_names();
// Throws an InputError if there is none.
const Kind& kind_of(const Json& result);
OtherOutputs other_outputs_of_all_kinds();
// With the checker of the kind that the result claims. Throws a WrongResult.
std::string check_result(const Json& result, const std::string& text, const ResultFiles& files);

// Throws an InputError that names the file and the cause. Work of the unit in `folder` goes on by the rules under which
// it began.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate,
                                const std::filesystem::path& folder = {});
// With the unit's files named relative to its own.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const std::filesystem::path& folder = {});

}  // namespace burro
