#include "workunits/data/csv/csv_text.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/cells/dates.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/data/cells/text_encoding.h"

namespace burro {
namespace {

constexpr int kStrictCsv = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;

// A bare quotation mark stands within a cell that does not begin with one, as in: 12" pipe
enum class BareQuotes : std::uint8_t { kAreText, kAreFaults };

// No exception passes through libcsv: its callbacks only collect.
class Splitter {
 public:
  Splitter(std::string_view text, char separator, bool keeps_spaces, BareQuotes bare_quotes = BareQuotes::kAreText)
      : rest_{text}, separator_{separator}, keeps_spaces_{keeps_spaces}, bare_quotes_{bare_quotes} {
    csv_init(&parser_, kStrictCsv);
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // Moves on to the next row that is not empty. Returns false at the end, and at a fault.
  bool next() {
    is_complete_ = false;
    row_.cells.clear();
    while (!is_complete_ && !rest_.empty() && fault_.empty()) feed_line();
    return is_complete_ && fault_.empty();
  }

  [[nodiscard]] const CsvRow& row() const { return row_; }
  [[nodiscard]] bool is_too_wide() const { return !fault_.empty() && row_.cells.size() == kMaxCsvColumns; }
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] std::uint32_t row_of_fault() const { return row_.number + 1; }

 private:
  // A long line goes in parts, so that one with too many cells is refused early.
  void feed_line() {
    constexpr std::size_t kPart = 1 << 16;
    const std::string_view part = rest_.substr(0, kPart);
    const auto* end = std::find_if(part.begin(), part.end(), [](char c) { return c == '\n' || c == '\r'; });
    const std::size_t length = std::min<std::size_t>(end - part.begin() + 1, part.size());
    bool is_sound = feed(part.substr(0, length));
    const bool ends_row_with_crlf = rest_.substr(length - 1).starts_with("\r\n") && parser_.quoted == 0;
    rest_.remove_prefix(ends_row_with_crlf ? length + 1 : length);
    if (is_sound && rest_.empty()) is_sound = csv_fini(&parser_, add_cell, end_row, this) == 0;
    if (!is_sound) fault_ = "a quotation mark is not closed, or stands within a quoted cell without being doubled";
  }

  bool feed(std::string_view text) {
    while (true) {
      text.remove_prefix(csv_parse(&parser_, text.data(), text.size(), add_cell, end_row, this));
      if (text.empty()) return true;
      if (parser_.quoted != 0 || bare_quotes_ == BareQuotes::kAreFaults) return false;
      csv_set_opts(&parser_, CSV_REPALL_NL);
      csv_parse(&parser_, text.data(), 1, add_cell, end_row, this);
      csv_set_opts(&parser_, kStrictCsv);
      text.remove_prefix(1);
    }
  }

  static void add_cell(void* bytes, std::size_t size, void* splitter) {
    auto& self = *static_cast<Splitter*>(splitter);
    std::string_view cell{static_cast<const char*>(bytes), size};
    for (const std::string_view space : {" ", "\u00a0", " "}) {
      if (self.keeps_spaces_) break;
      while (cell.starts_with(space)) cell.remove_prefix(space.size());
      while (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
    if (self.row_.cells.size() == kMaxCsvColumns) {
      if (self.fault_.empty()) self.fault_ = fmt::format("there are more than {} columns", kMaxCsvColumns);
    } else if (!cell.empty() || self.separator_ != ' ') {
      self.row_.cells.emplace_back(cell);
    }
  }

  static void end_row(int /*terminator*/, void* splitter) {
    auto& self = *static_cast<Splitter*>(splitter);
    std::vector<std::string>& cells = self.row_.cells;
    if (!self.fault_.empty()) return;
    ++self.row_.number;
    self.row_.written = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    self.is_complete_ = !cells.empty();
  }

  std::string_view rest_;
  char separator_;
  bool keeps_spaces_;  // within quotes; libcsv drops the others
  BareQuotes bare_quotes_;
  csv_parser parser_{};
  CsvRow row_;
  bool is_complete_ = false;
  std::string fault_;
};

// Removes Excel's first line, such as "sep=;". Its line end stays, so that the rows keep their numbers.
std::optional<char> take_stated_separator(std::string& text) {
  const std::size_t start = text.starts_with('"') ? 1 : 0;
  if (text.size() < start + 6 || lower_case(text.substr(start, 4)) != "sep=") return std::nullopt;
  const char separator = text[start + 4];
  text.erase(0, text.find_first_of("\r\n"));
  return separator;
}

struct SeparatorRules {
  BareQuotes bare_quotes;
  bool words_may_lead;  // before a space or a colon, which also stand within labels and titles
};

// Scores a separator by how many of the first rows it splits, and by how many characters then parse as numbers.
std::size_t merit_of(char separator, std::string_view text, SeparatorRules rules) {
  constexpr int kRows = 50;
  constexpr std::size_t kBytes = 4 << 20;
  std::size_t merit = 0;
  Splitter splitter{text.substr(0, kBytes), separator, /*keeps_spaces=*/false, rules.bare_quotes};
  for (int i = 0; i < kRows && splitter.next(); ++i) {
    const std::vector<std::string>& cells = splitter.row().cells;
    if (splitter.row().written > 1) {
      const bool has_number =
          std::any_of(cells.begin(), rules.words_may_lead ? cells.end() : cells.begin() + 1, is_number);
      if ((separator == ' ' || separator == ':') && !has_number) continue;
      ++merit;
    } else if (separator != ',') {
      continue;
    }
    for (const std::string& cell : cells) merit += is_value(cell) ? cell.size() : 0;
  }
  return merit + (splitter.is_too_wide() ? 1 : 0);
}

// Each set of rules is tried only if the stricter ones split nothing.
char likeliest_separator(std::string_view text, bool holds_inputs) {
  for (const SeparatorRules rules : {SeparatorRules{BareQuotes::kAreFaults, false},
                                     {BareQuotes::kAreText, false},
                                     {BareQuotes::kAreText, holds_inputs}}) {
    char best = ',';
    std::size_t best_merit = 0;
    for (const char separator : {',', ';', '\t', '|', ' ', ':'}) {
      const std::size_t merit = merit_of(separator, text, rules);
      if (merit <= best_merit) continue;
      best = separator;
      best_merit = merit;
    }
    if (best_merit > 0) return best;
  }
  return ',';
}

}  // namespace

bool is_value(std::string_view cell) { return is_number(cell) || read_amount(cell) || read_moment(cell); }

CsvText::CsvText(InputFile& file, const CsvOptions& options, bool holds_inputs)
    : name_{file.name()}, keeps_spaces_{options.is_typed} {
  if (file.measure(kMaxCsvBytes) > kMaxCsvBytes) {
    fail(fmt::format("a CSV file may hold at most {}; save the data as .npy", format_bytes(kMaxCsvBytes)));
  }
  text_ = in_utf8(file.read(kMaxCsvBytes), options.encoding, file);
  if (text_.starts_with("\ufeff")) text_.erase(0, 3);
  if (text_.find('\0') != std::string::npos) {
    fail(R"(unknown format: it has the magic number of neither IDX nor .npy, and is not CSV text in UTF-8; )"
         R"(if it is text, name its encoding, as in "encoding": "utf-16le")");
  }
  if (text_.ends_with('\x1a')) text_.pop_back();  // DOS's end of file
  const std::optional<char> stated = take_stated_separator(text_);
  const std::optional<char> separator = options.separator ? options.separator : stated;
  separator_ = separator ? *separator : likeliest_separator(text_, holds_inputs);
}

void CsvText::for_each_row(const std::function<void(const CsvRow&)>& visit) const {
  Splitter splitter{text_, separator_, keeps_spaces_};
  while (splitter.next()) visit(splitter.row());
  if (!splitter.fault().empty()) fail_at(splitter.row_of_fault(), splitter.fault());
}

void CsvText::append(const CsvText& other, std::uint32_t first_row, std::string name) {
  name_ = std::move(name);
  if (!text_.ends_with('\n')) text_ += '\n';
  other.for_each_row([&](const CsvRow& row) {
    for (std::size_t i = 0; i < row.written && row.number >= first_row; ++i) {
      text_ += '"' + boost::replace_all_copy(std::string{row.cell(i)}, "\"", "\"\"") + '"';
      text_ += i + 1 == row.written ? '\n' : separator_;
    }
    if (text_.size() > kMaxCsvBytes) fail("the joined tables hold over " + format_bytes(kMaxCsvBytes));
  });
}

std::vector<CsvRow> CsvText::first_rows() const {
  constexpr std::size_t kLeastRows = 20;
  constexpr std::size_t kCells = 1 << 16;
  std::vector<CsvRow> rows;
  Splitter splitter{text_, separator_, keeps_spaces_};
  for (std::size_t cells = 0; (rows.size() < kLeastRows || cells < kCells) && splitter.next();) {
    cells += rows.emplace_back(splitter.row()).cells.size();
  }
  if (!splitter.fault().empty()) fail_at(splitter.row_of_fault(), splitter.fault());
  return rows;
}

// Bytes that are no UTF-8 can hide a separator or a currency, so they may be the true cause of any fault.
std::string CsvText::with_advice(std::string_view cause) const {
  if (cause.find("encoding") != std::string_view::npos || is_utf8(text_)) return std::string{cause};
  return fmt::format("{}. It is not in UTF-8, so first {}", cause, kNameTheEncoding);
}

void CsvText::fail(std::string_view cause) const { throw InputError{fmt::format("{}: {}", name_, with_advice(cause))}; }

void CsvText::fail_at(std::uint32_t row, std::string_view cause) const {
  throw InputError{fmt::format("{}, row {}: {}", name_, row, with_advice(cause))};
}

}  // namespace burro
