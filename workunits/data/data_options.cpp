#include "workunits/data/data_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/result.h"

namespace burro {
namespace {

constexpr float kLeastScale = 1e-30F;
constexpr float kMostScale = 1e30F;

// An item is a key's single value or one entry of its list. A number is kept as its text.
struct Item {
  std::string text;
  bool is_quoted;
};

std::vector<Item> items_of(const Json& data, const std::string& key, std::string_view advice) {
  const Json* found = find_field(data, key);
  if (found == nullptr) return {};
  std::vector<Item> items;
  for (const Json& item : found->is_array() ? *found : Json::array({*found})) {
    const std::optional<std::string> text = item.is_string() ? item.get<std::string>() : number_text(item);
    if (!text) throw InputError{fmt::format("\"{}\" must be {}", key, advice)};
    items.push_back({trimmed(*text), item.is_string()});
  }
  return items;
}

// Returns 0 if the text is no whole number.
std::uint64_t whole_or_zero(std::string_view text) {
  std::uint64_t number = 0;
  return std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size() ? number : 0;
}

std::optional<std::string> file_field(const Json& data, std::string_view key) {
  constexpr std::size_t kLongest = 4096;
  std::optional<std::string> name = text_field(data, key);
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name && (name->empty() || name->size() > kLongest || std::any_of(name->begin(), name->end(), is_control))) {
    throw InputError{fmt::format("\"{}\": {} is no file name", key, excerpt(*name))};
  }
  return name;
}

std::vector<ColumnName> columns_field(const Json& data, const std::string& key) {
  constexpr std::string_view kAdvice = "a column's heading, its number counted from 1, or a list of those";
  std::vector<ColumnName> columns;
  for (const auto& [text, is_quoted] : items_of(data, key, kAdvice)) {
    const ColumnName& column = columns.emplace_back(ColumnName{is_quoted ? text : "", whole_or_zero(text)});
    if (column.heading.empty() && column.number == 0) throw InputError{fmt::format("\"{}\" must be {}", key, kAdvice)};
  }
  return columns;
}

std::vector<std::uint64_t> shape_field(const Json& data) {
  constexpr std::string_view kAdvice = "one to three positive whole numbers, such as [1, 28, 28] or \"1x28x28\"";
  constexpr std::string_view kBetween = "xX*, ()[]\u00d7";
  std::vector<std::uint64_t> shape;
  const std::vector<Item> items = items_of(data, "shape", kAdvice);
  for (const Item& item : items) {
    const std::string_view text = item.text;
    for (std::size_t start = text.find_first_not_of(kBetween); start != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(kBetween, start);
      shape.push_back(whole_or_zero(text.substr(start, end - start)));
      start = text.find_first_not_of(kBetween, end);
    }
  }
  if (shape.size() < items.size() || shape.size() > 3 || std::count(shape.begin(), shape.end(), 0) > 0) {
    throw InputError{fmt::format("\"shape\" must be {}", kAdvice)};
  }
  return shape;
}

constexpr std::array<std::string_view, 4> kPoolingNames{"channels", "numbers", "rows", "columns"};

// Returns the spelling of the key that the unit uses.
std::string standardize_key(const Json& data, const std::string& prefix) {
  const Json* with_z = find_field(data, prefix + "standardize");
  const Json* with_s = find_field(data, prefix + "standardise");
  if (with_z != nullptr && with_s != nullptr && *with_z != *with_s)
    throw InputError{fmt::format(R"("{0}standardize" and "{0}standardise" disagree)", prefix)};
  return prefix + (with_s != nullptr ? "standardise" : "standardize");
}

std::vector<float> given_numbers(const Json& given, const char* key, float least) {
  constexpr float kMost = 1e12F;
  const Json* value = find_field(given, key);
  if (value == nullptr || (value->is_array() && value->empty()))
    throw InputError{R"("standardize" needs both "mean" and "std": a number, or a list with one for each channel)"};
  std::vector<float> numbers;
  for (const Json& item : value->is_array() ? *value : Json::array({*value}))
    numbers.push_back(float_field({{key, item}}, key, least == 0 ? -kMost : least, kMost).value_or(least) + 0.0F);
  return numbers;
}

void parse_standardize(const Json& data, DataOptions& options) {
  const std::string key = standardize_key(data, "");
  const Json* value = find_field(data, key);
  const std::string word = value != nullptr && value->is_string() ? lower_case(trimmed(value->get<std::string>())) : "";
  const auto* name = std::find(kPoolingNames.begin(), kPoolingNames.end(), word);
  if (name != kPoolingNames.end()) options.pooling = static_cast<Pooling>(name - kPoolingNames.begin());
  if (value != nullptr && value->is_object()) {
    require_known_keys(*value, {"mean", "std"});
    options.given = {given_numbers(*value, "mean", 0), given_numbers(*value, "std", 1e-12F)};
    options.pooling = Pooling::kChannels;
  }
  options.standardize = options.pooling ? true : flag_field(data, key);
  options.y_standardize = flag_field(data, standardize_key(data, "y_"));
}

std::optional<std::string> encoding_field(const Json& data) {
  const std::optional<std::string> typed = text_field(data, "encoding");
  if (!typed) return std::nullopt;
  const std::string name = lower_case(trimmed(*typed));
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos)
    throw InputError{fmt::format("{} is no name of an encoding; windows-1252 is one", excerpt(name))};
  return name == "latin-1" ? "latin1" : name;  // Python's spelling, which iconv lacks
}

std::optional<char> separator_field(const Json& data) {
  const std::optional<std::string> text = text_field(data, "separator");
  if (!text) return std::nullopt;
  if (lower_case(*text) == "tab" || *text == "\\t") return '\t';
  if (lower_case(*text) == "space") return ' ';
  if (text->size() == 1 && text->find_first_of("\"\r\n") == std::string::npos) return text->front();
  throw InputError{R"("separator" must be "tab", "space", or one ASCII character such as ";")"};
}

CsvOptions csv_options_in(const Json& data, const Holdout& holdout, Edition edition) {
  CsvOptions options{.label = columns_field(data, "label"),
                     .ignore = columns_field(data, "ignore"),
                     .categories = columns_field(data, "categories"),
                     .rebase = columns_field(data, "rebase"),
                     .numbers = columns_field(data, "numbers"),
                     .header = flag_field(data, "header"),
                     .separator = separator_field(data),
                     .encoding = encoding_field(data),
                     .goes_by_position = flag_field(data, "by_position").value_or(false),
                     .edition = edition};
  if (const auto order = choice_field(data, "date_order", {"dmy", "mdy"}))
    options.date_order = static_cast<DateOrder>(*order);
  for (const Item& mark :
       items_of(data, "missing", "a cell that marks a gap, such as \"-\" or -999, or a list of those"))
    options.gaps.push_back(lower_case(mark.text));
  if (holdout.by == Holdout::By::kGroups) {
    const std::vector<ColumnName> columns = columns_field(data, "holdout_by");
    if (columns.size() != 1) throw InputError{R"("holdout_by" must be "last", "random" or one column)"};
    options.groups = columns.front();
  }
  return options;
}

void check_keys_of_text(const Json& data, const DataOptions& options) {
  if (!options.text) throw InputError{R"("context" is given without a "text")"};
  if (options.context == 0) throw InputError{R"(a "text" needs a "context": the bytes in a sample, such as 128)"};
  for (const auto& [key, value] : data.items()) {
    if (value.is_null() || key == "text" || key == "context" || key == "holdout" || key == "encoding") continue;
    if (key == "holdout_by" && options.holdout.by == Holdout::By::kEnd) continue;
    throw InputError{fmt::format(
        R"("{}" cannot go with "text", which takes only "context", "encoding" and a "holdout" from its end)", key)};
  }
}

}  // namespace

void DataOptions::follow(TableColumns columns) {
  for (const std::string& gap : columns.gaps) {
    if (std::find(csv.gaps.begin(), csv.gaps.end(), gap) == csv.gaps.end()) csv.gaps.push_back(gap);
  }
  csv.columns = std::move(columns);
}

DataOptions DataOptions::parse(const Json& data, Edition edition) {
  if (!data.is_object()) throw InputError{R"("data" must be an object, such as {"x": "train.csv"})"};
  require_known_keys(data, {"x",           "y",           "test_x",      "test_y",        "shape",         "layout",
                            "scale",       "y_scale",     "holdout",     "holdout_seed",  "stratify",      "folds",
                            "fold",        "standardize", "standardise", "y_standardize", "y_standardise", "label",
                            "label_names", "ignore",      "categories",  "rebase",        "header",        "separator",
                            "columns",     "text",        "context",     "holdout_by",    "numbers",       "missing",
                            "encoding",    "date_order",  "test_as_is",  "by_position"});
  DataOptions options{
      .text = file_field(data, "text"),
      .context = static_cast<std::uint32_t>(count_field(data, "context", 1, kMaxSide).value_or(0)),
      .x = file_field(data, "x").value_or(""),
      .y = file_field(data, "y"),
      .test_x = file_field(data, "test_x"),
      .test_y = file_field(data, "test_y"),
      .shape = shape_field(data),
      .scale = float_field(data, "scale", kLeastScale, kMostScale),
      .y_scale = float_field(data, "y_scale", kLeastScale, kMostScale),
      .holdout = Holdout::parse(data),
      .says_holdout_by = find_field(data, "holdout_by") != nullptr,
      .takes_test_as_is = flag_field(data, "test_as_is").value_or(false),
      .label_names = flag_field(data, "label_names").value_or(false),
      .columns_file = file_field(data, "columns"),
  };
  options.csv = csv_options_in(data, options.holdout, edition);
  parse_standardize(data, options);
  if (const auto layout = choice_field(data, "layout", {"chw", "hwc"})) options.layout = static_cast<Layout>(*layout);
  if (options.text || options.context != 0) {
    check_keys_of_text(data, options);
  } else if (options.x.empty()) {
    throw InputError{R"("data" needs "x", the file of training samples, or else a "text")"};
  }
  if (options.test_y && !options.test_x) throw InputError{R"("test_y" is given without "test_x")"};
  return options;
}

Json DataSet::canonical() const {
  Json data = identity.digests;
  if (!identity.shape.empty()) data["shape"] = identity.shape;
  if (identity.is_channels_last) data["layout"] = "hwc";
  if (identity.scale) data["scale"] = float_json(*identity.scale);
  if (identity.y_scale) data["y_scale"] = float_json(*identity.y_scale);
  if (!class_names.empty()) data["class_names"] = class_names;
  if (context != 0) data["context"] = context;
  holdout.add_to(data);
  if (standardize)
    data["standardize"] =
        pooling == Pooling::kChannels ? Json(true) : Json(kPoolingNames.at(static_cast<std::size_t>(pooling)));
  for (std::size_t i = 0; i < given.means.size(); ++i) {
    if (i == 0) data["standardize"] = Json::object();
    data["standardize"]["mean"].push_back(float_json(given.means[i]));
    data["standardize"]["std"].push_back(float_json(given.deviations[i]));
  }
  if (y_standardize) data["y_standardize"] = true;
  return data;
}

}  // namespace burro
