#include "worker/kind.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "worker/collatz/kind.h"
#include "worker/train/kind.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro {

Json Unit::lineage(Json canonical) const { return canonical; }

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all{collatz::kind(), train::kind()};
  return all;
}

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate) try {
  const Json object = read_unit_file(path);
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds()) names.push_back(kind.name);
  const std::optional<std::size_t> index = choice_field(object, "kind", names);
  if (!index) throw InputError{fmt::format("\"kind\" is missing; the choices are {}", fmt::join(names, ", "))};
  return kinds()[*index].parse(object, locate);
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", path.string(), error.what())};
}

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path) {
  return load_unit(path, [&](const std::string& name) { return path.parent_path() / name; });
}

}  // namespace burro
