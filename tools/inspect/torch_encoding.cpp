#include "tools/inspect/torch_encoding.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "workunits/json.h"

namespace burro::inspect {
namespace {

constexpr std::string_view kEncoder = R"py(

def _likeness(word: str) -> object:
    try:
        return float(word)
    except ValueError:
        return word.lower() if len(word) > 1 else word


GAP_NUMBERS = {number for gap in GAPS if isinstance(number := _likeness(gap), float)}


def _number(text: str, unit: str, mark: str) -> float:
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    bare = re.sub(r"[\s'\u2019]", "", text.replace(unit, "").replace("\u2212", "-"))
    bare = re.sub(r"^\((.*)\)$|^(.+)-$", r"-\1\2", bare)
    group = "," if mark == "." else "."
    if re.fullmatch(rf"[-+]?[1-9]\d?\d?([{group}]\d{{3}})+([{mark}]\d*)?", bare):
        bare = bare.replace(group, "")
    if group in bare:
        raise ValueError(f"{text!r} is no number with the decimal mark {mark!r}; see encode()'s `decimal`")
    number = 0.0 if unit and bare == "-" else float(bare.replace(mark, "."))
    return number / (100 if unit == "%" and unit in text else 1)


def _midnight(text: str, order: str) -> float:
    fields = re.split(r"[-/., ]+", text)
    first, second, third = (*fields, "")[:3]
    if not third:
        year, month, day = (second, first, "1") if first.isalpha() else (first, second, "1")
    elif first.isdigit() and len(first) == 4:
        year, month, day = fields
    elif first.isalpha() or (order == "mdy" and second.isdigit() and "." not in text):
        month, day, year = fields
    elif second.isalpha() or order == "dmy" or "." in text:
        day, month, year = fields
    else:
        raise ValueError(f"training did not show whether the day or the month is first in {text!r}")
    if month.isalpha():
        month = str("jan feb mar apr may jun jul aug sep oct nov dec".split().index(month[:3]) + 1)
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return datetime(century + int(year), int(month), int(day), tzinfo=timezone.utc).timestamp()


def _seconds(text: str, column: dict[str, Any]) -> float:
    zone = r"(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?"
    clock = re.search(rf"(?:^|[t ,]+)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d*)?))? *([ap]m)? *{zone}$", text)
    if not clock:
        return _midnight(text, column["order"])
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("0")
    time = 3600 * (int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")) + 60 * int(minutes)
    time -= (-60 if sign == "-" else 60) * (60 * int(zone_hours) + int(zone_minutes))
    day = 0 if column["clock"] and clock.start() == 0 else _midnight(text[:clock.start()], column["order"])
    return day + time + float(seconds.replace(",", "."))


def _is_gap(text: str) -> bool:
    return text.lower() in GAPS or _likeness(text.replace(",", ".")) in GAP_NUMBERS


def _inputs(cell: object, column: dict[str, Any], mark: str) -> list[float]:
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell).strip())
    is_gap = _is_gap(text)
    if "categories" in column:
        words, word = column["categories"], "" if is_gap else text
        word = cell if isinstance(cell, str) and cell in words else word
        if word not in words:
            word = next((other for other in words if _likeness(other) == _likeness(word)), word)
        return [float(word == other) for other in words]
    is_gap = is_gap or text in ("#N/A", "#NA", "#NV", "#N/D", "#N/A N/A", "<NA>", "NaT", "None", "\\N", "-nan")
    if "cycles" in column:
        seconds = column["middle"] if is_gap else _seconds(text.lower(), column)
        values = [(seconds - column["middle"]) / column["span"]]
        values += [wave(math.tau * (seconds / period % 1)) for period in column["cycles"] for wave in (math.cos, math.sin)]
    else:
        mark = mark if isinstance(cell, str) else "."
        values = [column["fill"] if is_gap else _number(text, column["unit"], mark) - column["base"]]
    return values + column["flag"] * [float(is_gap)]


def encode(table: Mapping[Any, Iterable[object]], decimal: str = ".") -> torch.Tensor:
    """Makes the net's inputs from a data frame, or from a dict with a list of cells for each heading."""
    parts = [[_inputs(cell, column, decimal) for cell in table[column["key"]]] for column in COLUMNS]
    return torch.cat([torch.tensor(part, dtype=torch.float32) for part in parts], 1)
)py";

// It has no true, false or null, so it is Python too. Without a header, pandas numbers the columns from 0.
Json python_column(const InputColumn& column) {
  Json object{{"key", column.source.heading.empty() ? Json(column.source.number - 1) : Json(column.source.heading)}};
  if (!column.categories.empty()) {
    object["categories"] = column.categories;
    return object;
  }
  object["flag"] = column.has_flag ? 1 : 0;
  if (!column.dates) {
    object.update({{"fill", column.fill}, {"base", column.base}, {"unit", column.unit}});
    return object;
  }
  object.update({{"middle", column.dates->middle},
                 {"span", column.dates->span},
                 {"clock", column.dates->is_clock ? 1 : 0},
                 {"order", ""},
                 {"cycles", Json::array()}});
  for (const Cycle cycle : column.dates->cycles) object["cycles"].push_back(seconds_of(cycle));
  if (column.date_order) object["order"] = column.date_order == DateOrder::kDayFirst ? "dmy" : "mdy";
  return object;
}

}  // namespace

std::string torch_encoding(const TableColumns& columns) {
  const auto text_of = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  Json gaps{"", "na", "n/a", "nan", "null", "?"};
  for (const std::string& gap : columns.gaps) gaps.push_back(gap);
  std::string text = fmt::format("\n\nGAPS = {}\nCOLUMNS: list[dict[str, Any]] = [\n", text_of(gaps));
  for (const InputColumn& column : columns.inputs) text += fmt::format("    {},\n", text_of(python_column(column)));
  return text.append("]\n").append(kEncoder);
}

}  // namespace burro::inspect
