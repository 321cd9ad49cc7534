#include "workunits/train/weights/run_folder.h"

#include "support/files.h"
#include "support/sha256.h"
#include "workunits/result.h"
#include "workunits/result_file.h"
#include "workunits/train/weights/starting_model.h"

namespace burro {

bool is_model_of_its_folder(const std::filesystem::path& model) {
  const ResultFile result{model.parent_path() / kResultName, kMaxResultBytes};
  return !file_exists(result.path) ||
         result.read().find(sha256(ResultFile{model, kMaxOtherOutputBytes}.read())) != std::string::npos;
}

std::filesystem::path checked_model_in(std::filesystem::path path, Edition edition) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    path /= kModelName;
    if (!file_exists(path)) throw InputError{fmt::format("{} is missing; is that run finished?", path.string())};
  }
  if (path.filename() == kModelName && file_exists(path) && !is_model_of_its_folder(path)) {
    edition.refuse(fmt::format(
        "{} does not have the digest that the {} beside it gives, so it is damaged or of another run; run that "
        "folder's unit again to mend it, or move the model out of the folder",
        path.string(), kResultName));
  }
  return path;
}

}  // namespace burro
