// The samples that a model is asked about, prepared as its training samples were.
#pragma once

#include "workunits/data/csv/table_dialect.h"
#include "workunits/data/samples/range_check.h"
#include "workunits/train/stored_model.h"

namespace burro::predict {

// From the files beside a model, if it has them.
struct TrainedInputs {
  std::optional<TableColumns> columns;
  std::vector<TrainedRange> ranges;

  // Reads those two from the folder, and gives the model its labels' spellings and its targets' headings. Throws an
  // InputError if they are not the model's.
  void read(const std::filesystem::path& folder, StoredModel& model);
};

struct Sources : TrainedInputs {
  std::vector<std::string> paths;  // one data file, which may be "-" for stdin; or pictures, and folders of them
  std::string labels;              // a file, or a folder of masks
  std::vector<std::string> label_columns;
  std::string id_column;
  std::vector<std::string> ignored_columns;
  TableDialect dialect;
  bool goes_by_position = false;    // whatever a table's headings are
  bool takes_values_as_is = false;  // though they look unlike those of training
  bool is_text = false;             // though it looks like a table of token numbers
};

struct Inputs {
  Samples samples;
  std::vector<std::string> names;  // of the samples, if they have any: their files, or their ids
  bool are_pictures = false;
  bool is_text = false;                      // cut into samples
  std::vector<float> labels;                 // the class of each sample, or of each of its positions, if any is known
  std::vector<float> targets;                // or the numbers that it should give; in both, NaN is one that is missing
  std::vector<std::string> target_names;     // one for each channel
  std::vector<std::filesystem::path> masks;  // of the pictures, where they have one

  [[nodiscard]] std::string name_of(std::size_t sample) const {
    return names.empty() ? std::to_string(sample + 1) : names[sample];
  }
};

// A net from pictures to pictures or label maps, whose tensors fit any size, is fitted to the size of the given ones.
Inputs read_inputs(const Sources& sources, StoredModel& model);
Inputs read_picture_inputs(const Sources& sources, StoredModel& model);

}  // namespace burro::predict
