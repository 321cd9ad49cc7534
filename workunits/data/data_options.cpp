#include "workunits/data/data_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"
#include "workunits/fields.h"
#include "workunits/result.h"
#include "workunits/scanner.h"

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

std::vector<Shard> shards_field(const Json& data, std::string_view key) {
  std::vector<Shard> shards;
  for (const Json& item : listed_files(data, key))
    shards.push_back(item.is_object() ? Shard::parse(item) : Shard{checked_file_name(item, key)});
  return shards;
}

std::optional<ElementType> token_type_field(const Json& data) {
  const std::vector<std::string_view> names{"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"};
  const std::optional<std::size_t> choice = choice_field(data, "token_type", names);
  if (!choice) return std::nullopt;
  return ElementType{*choice % 2 == 0 ? ElementType::Kind::kUnsigned : ElementType::Kind::kSigned, 1U << *choice / 2};
}

std::vector<ColumnName> columns_field(const Json& data, const std::string& key) {
  constexpr std::string_view kAdvice = "a column's heading, its number counted from 1, or a list of those";
  std::vector<ColumnName> columns;
  for (const auto& [text, is_quoted] : items_of(data, key, kAdvice)) {
    const ColumnName& column =
        columns.emplace_back(ColumnName{is_quoted ? text : "", parsed_as<std::uint64_t>(text).value_or(0)});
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
    for (std::string_view rest = item.text; !rest.empty(); take_any_of(rest, kBetween)) {
      const std::string_view side = take_first(rest, rest.find_first_of(kBetween));
      if (!side.empty()) shape.push_back(parsed_as<std::uint64_t>(side).value_or(0));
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
                     .edition = edition,
                     .is_typed = flag_field(data, "typed").value_or(false)};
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

void check_keys_of_sequence(const Json& data, const DataOptions& options) {
  const std::string source = options.text ? "text" : "tokens";
  const std::string reading = options.text ? "encoding" : "token_type";
  if (options.context == 0) {
    throw InputError{options.text ? R"(a "text" needs a "context": the bytes in a sample, such as 128)"
                                  : R"("tokens" needs a "context": the tokens in a sample, such as 1024)"};
  }
  for (const auto& [key, value] : data.items()) {
    if (value.is_null() || key == source || key == "context" || key == "holdout" || key == reading) continue;
    if (key == "holdout_" + source || (key == "holdout_by" && options.holdout.by == Holdout::By::kEnd)) continue;
    throw InputError{fmt::format(
        R"("{0}" cannot go with "{1}", which takes only "context", "{2}", and "holdout_{1}" or a "holdout" from its end)",
        key, source, reading)};
  }
}

void check_keys_of_samples(const Json& data, const DataOptions& options) {
  for (const char* key : {"context", "holdout_text", "holdout_tokens", "token_type"}) {
    if (find_field(data, key) != nullptr)
      throw InputError{fmt::format(R"("{}" is given without a "text" or "tokens")", key)};
  }
  if (!options.x) throw InputError{R"("data" needs "x", the file of training samples, or else a "text" or "tokens")"};
  if (options.test_y && !options.test_x) throw InputError{R"("test_y" is given without "test_x")"};
  if (options.holdout_y && !options.holdout_x) throw InputError{R"("holdout_y" is given without "holdout_x")"};
}

// A pattern easily takes in the files that were meant to be kept apart. One file may be its own test set.
void refuse_shared_files(const DataOptions& options) {
  const FileNames& trained = options.text ? options.text : options.x;
  for (const FileNames* apart : {&options.holdout_x, &options.holdout_text, &options.test_x}) {
    for (const std::string& name : apart->names) {
      if (std::ranges::count(trained.names, name) > 0 && (apart != &options.test_x || trained != *apart))
        throw InputError{name + " is to be scored, but is among the files that are trained on"};
    }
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
  require_known_keys(data, {"x",
                            "y",
                            "test_x",
                            "test_y",
                            "shape",
                            "layout",
                            "scale",
                            "y_scale",
                            "holdout",
                            "holdout_seed",
                            "stratify",
                            "folds",
                            "fold",
                            "standardize",
                            "standardise",
                            "y_standardize",
                            "y_standardise",
                            "label",
                            "label_names",
                            "ignore",
                            "categories",
                            "rebase",
                            "header",
                            "separator",
                            "columns",
                            "text",
                            "context",
                            "holdout_by",
                            "numbers",
                            "missing",
                            "encoding",
                            "date_order",
                            "test_as_is",
                            "by_position",
                            "typed",
                            "holdout_x",
                            "holdout_y",
                            "holdout_text",
                            "tokens",
                            "holdout_tokens",
                            "token_type"});
  DataOptions options{
      .text = FileNames::parse(data, "text"),
      .holdout_text = FileNames::parse(data, "holdout_text"),
      .tokens = shards_field(data, "tokens"),
      .holdout_tokens = shards_field(data, "holdout_tokens"),
      .token_type = token_type_field(data),
      .context = static_cast<std::uint32_t>(count_field(data, "context", 1, kMaxSide).value_or(0)),
      .x = FileNames::parse(data, "x"),
      .y = FileNames::parse(data, "y"),
      .holdout_x = FileNames::parse(data, "holdout_x"),
      .holdout_y = FileNames::parse(data, "holdout_y"),
      .test_x = FileNames::parse(data, "test_x"),
      .test_y = FileNames::parse(data, "test_y"),
      .shape = shape_field(data),
      .scale = float_field(data, "scale", kLeastScale, kMostScale),
      .y_scale = float_field(data, "y_scale", kLeastScale, kMostScale),
      .holdout = Holdout::parse(data),
      .says_holdout_by = find_field(data, "holdout_by") != nullptr,
      .takes_test_as_is = flag_field(data, "test_as_is").value_or(false),
      .label_names = flag_field(data, "label_names").value_or(false),
  };
  if (const Json* columns = find_field(data, "columns")) options.columns_file = checked_file_name(*columns, "columns");
  options.csv = csv_options_in(data, options.holdout, edition);
  parse_standardize(data, options);
  if (const auto layout = choice_field(data, "layout", {"chw", "hwc"})) options.layout = static_cast<Layout>(*layout);
  is_cut_from_sequence(data) ? check_keys_of_sequence(data, options) : check_keys_of_samples(data, options);
  if (names_holdout_files(data) && options.holdout.exists())
    throw InputError{R"(give either files to hold out, or a "holdout" or "folds" of the training set)"};
  refuse_shared_files(options);
  return options;
}

bool names_holdout_files(const Json& data) {
  return std::ranges::any_of(std::array{"holdout_x", "holdout_text", "holdout_tokens"},
                             [&](const char* key) { return find_field(data, key) != nullptr; });
}

bool is_cut_from_sequence(const Json& data) {
  return find_field(data, "text") != nullptr || find_field(data, "tokens") != nullptr;
}

Json DataSet::canonical() const {
  Json data = identity.digests;
  if (train.x.corpus) data["tokens"] = train.x.corpus->canonical();
  if (given_holdout && given_holdout->x.corpus) data["holdout_tokens"] = given_holdout->x.corpus->canonical();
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
