// How the columns of a table became a net's inputs. A run keeps this as columns.json, for other tables to follow.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro {

inline constexpr std::string_view kColumnsName = "columns.json";
inline constexpr std::size_t kMaxCategories = 1 << 14;

struct ColumnSource {
  std::string heading;     // empty without a header
  std::size_t number = 0;  // in the training file, from 1
};

// It holds numbers, unless it has categories.
struct InputColumn {
  ColumnSource source;
  std::vector<std::string> categories;  // sorted, each with an input of its own; "" stands for the missing cells
  float fill = 0;                       // for a missing number: the median
  bool has_flag = false;                // a second input, which is 1 where the number is missing
  double base = 0;                      // is subtracted before a number is rounded to fp32

  [[nodiscard]] std::size_t width() const { return categories.empty() ? (has_flag ? 2 : 1) : categories.size(); }
};

struct TableColumns {
  std::vector<InputColumn> inputs;
  std::vector<ColumnSource> targets;  // those in a file of their own have the number 0
  std::size_t file_width = 0;         // the columns of the training file, used or not

  [[nodiscard]] std::size_t input_count() const;
  // Whether each input of a net means the same in both.
  [[nodiscard]] bool gives_same_inputs(const TableColumns& other) const;

  [[nodiscard]] std::string json_text() const;
  // Throws an InputError that names the file.
  static TableColumns read(const std::filesystem::path& path);
};

}  // namespace burro
