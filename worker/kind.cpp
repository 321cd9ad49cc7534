#include "worker/kind.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "worker/collatz/kind.h"
#include "worker/train/kind.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro {
namespace {

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds()) names.push_back(kind.name);
  return names;
}

}  // namespace

Json Unit::lineage(Json canonical) const { return canonical; }

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all{collatz::kind(), train::kind()};
  return all;
}

std::vector<std::string> Kind::outputs() const {
  std::vector<std::string> names{std::string{kResultName}};
  names.insert(names.end(), other_outputs.begin(), other_outputs.end());
  return names;
}

const Kind& kind_named(std::string_view name) { return kinds()[choice_among("kind", name, kind_names())]; }

const Kind& kind_of(const Json& result) { return kind_named(result.at("unit").at("kind").get<std::string>()); }

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate) try {
  const Json object = read_unit_file(path);
  const std::vector<std::string_view> names = kind_names();
  const std::optional<std::size_t> index = choice_field(object, "kind", names);
  if (!index) throw InputError{fmt::format("\"kind\" is missing; the choices are {}", fmt::join(names, ", "))};
  InputPaths inputs;
  std::unique_ptr<Unit> unit = kinds()[*index].parse(object, [&](const std::string& name) {
    std::filesystem::path file = locate(name);
    inputs.add(file);
    return file;
  });
  if (std::error_code ignored; is_regular_file(path, ignored)) unit->file = canonical(path, ignored);
  unit->inputs = std::move(inputs);
  unit->inputs.add(unit->file);
  return unit;
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", path.string(), error.what())};
}

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path) {
  return load_unit(path, [&](const std::string& name) { return path.parent_path() / name; });
}

}  // namespace burro
