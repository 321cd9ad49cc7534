#include "server/campaigns/sweep/search_space.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "server/campaigns/sweep/net_variables.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"

namespace burro::server {
namespace {

Dimension parse_span(const std::string& key, const Json& span) {
  constexpr float kLargest = 1e30F;
  require_known_keys(span, {"from", "to", "log"});
  const std::optional<float> from = float_field(span, "from", -kLargest, kLargest);
  const std::optional<float> to = float_field(span, "to", -kLargest, kLargest);
  if (!from || !to || *from >= *to) throw InputError{R"(it needs "from", and a larger "to")"};
  const bool is_logarithmic = flag_field(span, "log").value_or(false);
  if (is_logarithmic && *from <= 0) throw InputError{R"(with "log", "from" must be above 0)"};
  const std::set<std::string> counts{"batch",    "epochs",          "steps",         "epoch_steps",
                                     "patience", "schedule.warmup", "schedule.every"};
  const bool is_size =
      key.starts_with(kNetVariablePrefix) && *from == std::round(*from) && *to == std::round(*to) && *to > 1;
  return {key, {}, *from, *to, is_logarithmic, is_size || counts.contains(key)};
}

// {"optimizer": {"rate": [...]}} is the same as {"optimizer.rate": [...]}.
void add_dimensions(std::vector<Dimension>& dimensions, const std::string& prefix, const Json& object) {
  for (auto item = object.begin(); item != object.end(); ++item) {
    const std::string key = prefix + item.key();
    if (item->is_object() && !item->contains("from") && !item->contains("to")) {
      add_dimensions(dimensions, key + ".", *item);
      continue;
    }
    try {
      if (item->is_array() && item->empty()) throw InputError{"the list is empty"};
      if (std::count(key.begin(), key.end(), '.') > 1) throw InputError{"a unit has no key that deep"};
      if (key == "seed") throw InputError{R"(give the campaign "seeds" instead)"};
      if (key == kFoldKey) throw InputError{R"(give the campaign "folds" instead)"};
      if (std::ranges::count(dimensions, key, &Dimension::key) > 0) throw InputError{"it is given twice"};
      dimensions.push_back(item->is_object()  ? parse_span(key, *item)
                           : item->is_array() ? Dimension{key, item->get<std::vector<Json>>()}
                                              : Dimension{key, std::vector<Json>(1, *item)});
    } catch (const InputError& error) {
      throw InputError{fmt::format("{}: {}", excerpt(key), error.what())};
    }
  }
}

}  // namespace

Json Dimension::value_at(double share) const {
  if (!choices.empty()) {
    return choices[std::min(static_cast<std::size_t>(share * static_cast<double>(choices.size())), choices.size() - 1)];
  }
  const double value = is_logarithmic ? from * std::pow(to / from, share) : std::lerp(from, to, share);
  return parse_exact_json(is_whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value));
}

std::vector<Dimension> parse_dimensions(const Json& description, std::string_view key) try {
  std::vector<Dimension> dimensions;
  if (const Json* object = find_field(description, key)) {
    if (!object->is_object()) throw InputError{R"(expected an object, as in {"optimizer.rate": [0.1, 0.01]})"};
    add_dimensions(dimensions, "", *object);
  }
  return dimensions;
} catch (const InputError& error) {
  throw InputError{fmt::format("\"{}\": {}", key, error.what())};
}

std::vector<Json> grid_settings(const std::vector<Dimension>& grid) {
  double count = 1;
  for (const Dimension& dimension : grid) {
    if (dimension.choices.empty()) {
      throw InputError{fmt::format(R"("grid": {} needs a list; a span goes under "random")", excerpt(dimension.key))};
    }
    count *= static_cast<double>(dimension.choices.size());
  }
  if (count > kMaxStoredUnits) {
    throw InputError{
        fmt::format("the grid has {} points, and the limit is {}", format_magnitude(count), kMaxStoredUnits)};
  }
  std::vector<Json> settings(static_cast<std::size_t>(count), Json::object());
  for (std::size_t index = 0; index < settings.size(); ++index) {
    std::size_t rest = index;
    for (auto dimension = grid.rbegin(); dimension != grid.rend(); ++dimension) {
      settings[index][dimension->key] = dimension->choices[rest % dimension->choices.size()];
      rest /= dimension->choices.size();
    }
  }
  return settings;
}

Json setting_at(const std::vector<Dimension>& dimensions, const std::vector<double>& shares) {
  Json setting = Json::object();
  for (std::size_t i = 0; i < dimensions.size(); ++i) setting[dimensions[i].key] = dimensions[i].value_at(shares[i]);
  return setting;
}

std::vector<Json> random_settings(const std::vector<Dimension>& dimensions, std::uint64_t count, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::vector<Json> settings;
  for (std::vector<double> shares(dimensions.size()); settings.size() < count;) {
    for (double& share : shares) share = draw_share(random);
    settings.push_back(setting_at(dimensions, shares));
  }
  return settings;
}

// Keys are sorted, so "optimizer" is set before "optimizer.rate".
Json with_setting(Json unit, const Json& setting) {
  for (auto item = setting.begin(); item != setting.end(); ++item) {
    if (item.key().starts_with(kNetVariablePrefix)) continue;
    const std::size_t dot = item.key().find('.');
    Json& value = unit[item.key().substr(0, dot)];
    if (dot != std::string::npos && !value.is_object() && !value.is_null())
      value = Json{{item.key().starts_with("init.") ? "from" : "name", value}};
    (dot == std::string::npos ? value : value[item.key().substr(dot + 1)]) = *item;
  }
  if (const std::optional<std::string> netdef = text_field(unit, "net"))
    unit["net"] = with_net_variables(*netdef, setting);
  return unit;
}

}  // namespace burro::server
