#include "workunits/data/samples/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"

namespace burro {
namespace {

struct Use {
  std::uint64_t first_sample = 0;
  std::uint64_t count = 0;
};

using Uses = std::map<std::string_view, Use>;

bool may_mean_missing(std::string_view word) {
  constexpr std::array kMarks{"na", "n/a", "nan", "null", "none", "<na>", "?", "-", "inf", "-inf"};
  return word.starts_with('#') || std::find(kMarks.begin(), kMarks.end(), lower_case(word)) != kMarks.end();
}

void require_fit_for_a_name(const Array& labels, std::string_view word, std::uint64_t sample) {
  if (word.empty()) labels.fail_at(sample, "the label is empty");
  if (word.size() > kMaxWordBytes) {
    labels.fail_at(sample, fmt::format("the label {} is longer than {} bytes", excerpt(word), kMaxWordBytes));
  }
  if (!is_utf8(word)) labels.fail_at(sample, fmt::format("the label is not in UTF-8; {}", kNameTheEncoding));
}

// One typo among numeric labels must not turn them all into words.
void refuse_stray_word(const Array& labels, const Uses& uses) {
  Uses words = uses;
  std::erase_if(words, [&](const auto& use) { return std::isfinite(labels.floats[use.second.first_sample]); });
  if (words.size() == uses.size()) return;
  const bool are_all_rare = std::all_of(
      words.begin(), words.end(), [](const auto& use) { return use.second.count == 1 || may_mean_missing(use.first); });
  if (!are_all_rare) return;
  const auto& [word, use] = *words.begin();
  labels.fail_at(
      use.first_sample,
      fmt::format(
          R"(the label {0} is not a number, but others are; mend it, or say "missing": {0} if it marks a gap, or "label_names": true)",
          excerpt(word)));
}

void refuse_doubtful_names(const Array& labels, const Uses& uses) {
  std::map<std::string, std::string_view> by_likeness;
  for (const auto& [word, use] : uses) {
    const auto [other, is_new] = by_likeness.emplace(look_alike_key(word), word);
    if (!is_new && (word.size() > 1 || is_number(word))) {
      labels.fail_at(use.first_sample,
                     fmt::format(R"({} would be another class than {}; spell them alike, or say "label_names": true)",
                                 excerpt(word), excerpt(other->second)));
    }
    if (may_mark_a_gap(word)) {
      labels.fail_at(
          use.first_sample,
          fmt::format(R"(the label {0} may mark a gap or be a class; say "missing": {0} or "label_names": true)",
                      excerpt(word)));
    }
  }
}

// Such a class may be a typo.
void warn_of_single_samples(const Array& labels, const Uses& uses) {
  constexpr int kMostWarnings = 3;
  int warnings = 0;
  for (const auto& [word, use] : uses) {
    if (use.count == 1 && ++warnings <= kMostWarnings)
      log::warning("{}: {} is a class of this one sample", labels.place(use.first_sample), excerpt(word));
  }
}

// A word that is no class as it stands may be one in another Unicode form, or another spelling of the same number.
float number_of_word(const Array& labels, std::uint64_t sample, const std::vector<std::string>& names) {
  const std::string word = labels.words.empty() ? fmt::format("{}", labels.value(sample)) : labels.words[sample];
  auto found = std::lower_bound(names.begin(), names.end(), word);
  if (found == names.end() || *found != word) {
    found = std::find_if(names.begin(), names.end(),
                         [nfc = composed(word), number = read_number(word, '.')](const std::string& name) {
                           return number ? read_number(name, '.') == number : composed(name) == nfc;
                         });
  }
  if (found == names.end()) {
    labels.fail_at(sample, labels.words.empty()
                               ? "the labels are numbers, but the training set's labels are words"
                               : fmt::format("the label {} is not in the training set", excerpt(word)));
  }
  return static_cast<float>(found - names.begin());
}

// The place of the row's single 1 among zeros, if it has one.
std::optional<std::uint64_t> hot_place(const Array& labels, std::uint64_t sample) {
  const std::uint64_t size = labels.extents[0];
  std::optional<std::uint64_t> hot;
  for (std::uint64_t i = 0; i < size; ++i) {
    const float value = labels.value(sample * size + i);
    if (value == 0) continue;
    if (hot || value != 1) return std::nullopt;
    hot = i;
  }
  return hot;
}

float number_of_one_hot(const Array& labels, std::uint64_t sample) {
  if (const std::optional<std::uint64_t> hot = hot_place(labels, sample)) return static_cast<float>(*hot);
  labels.fail_at(sample,
                 fmt::format("these {} values are not one label, nor a single 1 among zeros{}", labels.extents[0],
                             labels.rows.empty() ? "" : "; name the labels' column in \"label\""));
}

float checked_class_number(const Array& labels, std::uint64_t sample, float number) {
  if (!std::isfinite(number)) {
    labels.fail_at(sample, fmt::format("the label {} is not a number, but the training set's labels are",
                                       excerpt(labels.words[sample])));
  }
  if (number < 0 || number >= kMaxClasses || number != std::floor(number)) {
    labels.fail_at(
        sample,
        fmt::format(
            R"(the label {} is not a whole number from 0 to {}; say "label_names": true if the labels name classes, )"
            R"(or use the loss "l2" to predict a quantity{})",
            number, kMaxClasses - 1, advice_to_ignore(number)));
  }
  return std::abs(number);  // never -0
}

}  // namespace

void drop_heading(Array& labels, std::uint64_t samples) {
  if (labels.count != samples + 1 || labels.rows.empty() || labels.words.empty()) return;
  if (std::isfinite(labels.floats[0]) || std::count(labels.words.begin(), labels.words.end(), labels.words[0]) > 1) {
    return;
  }
  log::detail("{}: {} is taken for a heading", labels.place(0), excerpt(labels.words[0]));
  std::vector<bool> keeps(labels.count, true);
  keeps[0] = false;
  labels.keep_samples(keeps);
}

bool has_labels_for_positions(const Array& labels, const DataNeeds& needs) {
  if (!needs.keeps_positions || labels.sample_size() == 1) return false;
  if (needs.takes_tokens || labels.extents.size() > 1) return true;
  for (std::uint64_t sample = 0; sample < labels.count; ++sample) {
    if (!hot_place(labels, sample)) return true;
  }
  return false;
}

void empty_missing_labels(Array& labels, const std::set<std::string>& classes) {
  for (std::string& word : labels.words) {
    if (is_missing_value(word) && !classes.contains(word)) word.clear();
  }
}

std::set<std::string> classes_among(const Array& labels) {
  bool has_number = false;
  bool has_word = false;
  for (std::size_t i = 0; i < labels.words.size(); ++i) {
    has_number = has_number || std::isfinite(labels.floats[i]);
    has_word = has_word || (!std::isfinite(labels.floats[i]) && !is_missing_value(labels.words[i]));
  }
  return has_number && !has_word ? std::set<std::string>{} : std::set(labels.words.begin(), labels.words.end());
}

void drop_rows_without_targets(Array& x, Array& y) {
  std::vector<bool> keeps(y.count, true);
  const std::uint64_t size = std::max<std::uint64_t>(y.sample_size(), 1);
  for (std::size_t i = 0; i < y.floats.size(); ++i) {
    if (y.words.empty() ? std::isnan(y.floats[i]) : y.words[i].empty()) keeps[i / size] = false;
  }
  const std::uint64_t dropped = std::count(keeps.begin(), keeps.end(), false);
  if (dropped == 0) return;
  const char* noun = y.words.empty() ? "target" : "label";
  if (dropped == y.count) y.fail(fmt::format("every row lacks its {}", noun));
  log::warning("{}: {} of {} rows lack their {}, and are left out; the first is row {}", y.file, dropped, y.count, noun,
               y.rows[std::find(keeps.begin(), keeps.end(), false) - keeps.begin()]);
  x.keep_samples(keeps);
  y.keep_samples(keeps);
}

void turn_into_names(Array& labels) {
  if (labels.sample_size() != 1) labels.fail("only one label for each sample can be taken as a name");
  for (std::uint64_t i = labels.words.size(); i < labels.count; ++i)
    labels.words.push_back(fmt::format("{}", labels.value(i)));
  for (std::string& word : labels.words) word = composed(word);
  labels.bytes.clear();
  labels.mapped = {};
  labels.floats.assign(labels.count, NAN);
}

// Nan is a name, and None a likely class.
bool may_mark_a_gap(std::string_view word) {
  return is_missing_value(word) && word != "None" && word != "Nan" && word != "Na";
}

void merge_unicode_forms(Array& labels) {
  const std::set<std::string> words{labels.words.begin(), labels.words.end()};
  std::set<std::string> forms;
  for (const std::string& word : words) forms.insert(composed(word));
  if (forms.size() == words.size()) return;
  for (std::string& word : labels.words) word = composed(word);
}

std::vector<std::string> spellings_of_numbers(const Array& labels) {
  std::map<std::size_t, std::string> firsts;
  for (std::size_t i = 0; i < labels.words.size(); ++i) {
    const float number = labels.floats[i];
    if (number != std::floor(number)) return {};
    if (number >= 0 && number < kMaxClasses) firsts.try_emplace(static_cast<std::size_t>(number), labels.words[i]);
  }
  if (std::ranges::all_of(firsts, [](const auto& first) { return first.second == std::to_string(first.first); }))
    return {};
  std::vector<std::string> spellings;
  for (std::size_t i = 0; i <= firsts.rbegin()->first; ++i)
    spellings.push_back(firsts.contains(i) ? firsts[i] : std::to_string(i));
  return spellings;
}

std::string advice_to_ignore(float label) {
  if (label != std::floor(label) || (label >= 0 && label < kMaxClasses)) return "";
  return fmt::format(R"(; if it stands for no label, say "loss": {{"name": "cross_entropy", "ignore": {}}})", label);
}

std::vector<std::string> class_names_of(const Array& labels, bool as_spelled) {
  if (first_not_finite(labels.floats) == labels.floats.size()) return {};
  Uses uses;
  for (std::uint64_t i = 0; i < labels.count; ++i) {
    if (++uses.try_emplace(labels.words[i], Use{i}).first->second.count > 1) continue;
    require_fit_for_a_name(labels, labels.words[i], i);
    if (uses.size() > kMaxClasses) labels.fail_at(i, fmt::format("there are more than {} classes", kMaxClasses));
  }
  refuse_stray_word(labels, uses);
  if (!as_spelled) refuse_doubtful_names(labels, uses);
  warn_of_single_samples(labels, uses);
  std::vector<std::string> names;
  for (const auto& use : uses) names.emplace_back(use.first);
  return names;
}

std::vector<float> class_numbers(const Array& labels, const std::vector<std::string>& class_names,
                                 std::optional<std::int32_t> ignored) {
  const bool is_one_hot = labels.sample_size() > 1;
  if (is_one_hot && labels.extents.size() > 1) {
    labels.fail(
        fmt::format("the loss needs one label for each sample, but the shape is {}. Labels for each position "
                    "need a net that ends with as many",
                    labels.shape_text()));
  }
  if (!class_names.empty() && is_one_hot)
    labels.fail("the labels are numbers, but the training set's labels are words");
  std::vector<float> numbers(labels.count, NAN);
  for (std::uint64_t i = 0; i < labels.count; ++i) {
    if (!labels.rows.empty() &&
        (labels.words.empty() ? std::isnan(labels.value(i * labels.sample_size())) : labels.words[i].empty()))
      continue;
    if (!class_names.empty()) {
      numbers[i] = number_of_word(labels, i, class_names);
      continue;
    }
    const float number = is_one_hot ? number_of_one_hot(labels, i) : labels.value(i);
    numbers[i] = ignored && number == static_cast<float>(*ignored) ? number : checked_class_number(labels, i, number);
  }
  return numbers;
}

}  // namespace burro
