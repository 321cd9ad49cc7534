#include "workunits/train/run_folder.h"

#include "workunits/result_file.h"
#include "workunits/train/starting_model.h"
#include "workunits/train/stored_model.h"

namespace burro {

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
