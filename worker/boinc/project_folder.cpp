#include "worker/boinc/project_folder.h"

#include <pugixml.hpp>
#include <sstream>

#include "support/files.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::boinc {

namespace fs = std::filesystem;

fs::path keep_caches_in(const fs::path& project_folder) {
  fs::path caches = fs::absolute(project_folder / "burro_cache");
  std::error_code ignored;
  // Without a folder to write in, PoCL shows no device.
  if (why_not_writable(caches)) {
    log::warning("cannot write in {}, so each task compiles its kernels again", caches.string());
    caches = fs::absolute(caches.filename());
    fs::create_directory(caches, ignored);
  }
  system::set_environment("XDG_CACHE_HOME", caches);  // PoCL, Mesa, Intel and AMD
  system::set_environment("CUDA_CACHE_PATH", caches / "nvidia");
  system::set_environment("TMPDIR", caches);
  return caches / "burro";
}

std::optional<std::string> project_url(const fs::path& project_folder) {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(project_folder, ignored);
  pugi::xml_document account;
  account.load_file((folder.parent_path().parent_path() / ("account_" + folder.filename().string() + ".xml")).c_str());
  const pugi::xml_node url = account.child("account").child("master_url");
  return url.empty() ? std::nullopt : std::optional{trimmed(url.child_value())};
}

std::string gpu_exclusion(const fs::path& project_folder, const std::string& app_name,
                          const std::string& coprocessor_type, int device_number) {
  pugi::xml_document lines;
  pugi::xml_node exclusion = lines.append_child("exclude_gpu");
  exclusion.append_child("url").text() = project_url(project_folder).value_or("THE PROJECT'S URL").c_str();
  if (!coprocessor_type.empty()) exclusion.append_child("type").text() = coprocessor_type.c_str();
  if (device_number >= 0) exclusion.append_child("device_num").text() = device_number;
  if (!app_name.empty()) exclusion.append_child("app").text() = app_name.c_str();
  std::ostringstream text;
  exclusion.print(text, "  ");
  return trimmed(text.str());
}

}  // namespace burro::boinc
