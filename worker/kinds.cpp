#include "worker/kinds.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/errors.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/jobs/train/first_edition.h"
#include "worker/jobs/train/kind.h"
#include "workunits/fields.h"
#include "workunits/unit_file.h"

namespace burro {

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all{collatz::kind(), train::kind()};
  return all;
}

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds()) names.push_back(kind.name);
  return names;
}

const Kind& kind_of(const Json& result) {
  return kinds()[choice_among("kind", result.at("unit").at("kind").get<std::string>(), kind_names())];
}

OtherOutputs other_outputs_of_all_kinds() {
  OtherOutputs all;
  for (const Kind& kind : kinds()) all.insert(kind.other_outputs.begin(), kind.other_outputs.end());
  return all;
}

std::string check_result(const Json& result, const std::string& text, const ResultFiles& files) {
  const auto check_as_claimed = [](const Json& claim, const ResultFiles& its_files) {
    return kind_of(claim).checker.check_fields(claim, its_files);
  };
  return Checker{check_as_claimed}.check(result, text, files);
}

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate,
                                const std::filesystem::path& folder) try {
  const Json object = read_unit_file(path);
  const std::vector<std::string_view> names = kind_names();
  const std::optional<std::size_t> index = choice_field(object, "kind", names);
  if (!index) throw InputError{fmt::format("\"kind\" is missing; the choices are {}", fmt::join(names, ", "))};
  InputPaths inputs;
  const Locate locate_input = [&](const std::string& name) {
    std::filesystem::path file = locate(name);
    inputs.add(file);
    return file;
  };
  std::unique_ptr<Unit> unit = names[*index] == train::kind().name
                                   ? train::parse_as_begun(object, locate_input, folder, absolute(path).parent_path())
                                   : kinds()[*index].parse(object, locate_input);
  if (std::error_code ignored; is_regular_file(path, ignored)) unit->file = canonical(path, ignored);
  unit->inputs = std::move(inputs);
  unit->inputs.add(unit->file);
  return unit;
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", path.string(), error.what())};
}

std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return load_unit(
      path, [&](const std::string& name) { return path.parent_path() / name; }, folder);
}

}  // namespace burro
