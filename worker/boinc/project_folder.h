// A project's folder in the client's data folder: DATA/projects/NAME.
#pragma once

#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <sstream>
#include <string>

#include "support/files.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::boinc {

namespace fs = std::filesystem;

// The folder that init_data.xml calls `project_dir`. Windows' client writes that in the ANSI code page, which a program
// that runs in UTF-8 cannot decode. But NAME is always ASCII, and a task runs in DATA/slots/N.
inline std::filesystem::path project_folder_called(const std::string& project_dir) try {
  if (project_dir.empty()) return ".";
  const std::string name = project_dir.substr(project_dir.find_last_of("/\\") + 1);
  const fs::path nearby = fs::path{".."} / ".." / "projects" / name;
  std::error_code ignored;
  return !name.empty() && fs::is_directory(nearby, ignored) ? fs::canonical(nearby) : fs::path{project_dir};
} catch (const fs::filesystem_error&) {
  return ".";
}

// Makes the OpenCL drivers keep their caches and temporary files in the project's folder, which is one of the few
// places that the client's sandbox leaves writable. Call it before OpenCL starts. Returns the folder for our own cache.
inline std::filesystem::path keep_caches_in(const std::filesystem::path& project_folder) {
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

// Nothing if the client is not attached to the project, or we may not read its account file.
inline std::optional<std::string> project_url(const std::filesystem::path& project_folder) {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(project_folder, ignored);
  pugi::xml_document account;
  account.load_file((folder.parent_path().parent_path() / ("account_" + folder.filename().string() + ".xml")).c_str());
  const pugi::xml_node url = account.child("account").child("master_url");
  return url.empty() ? std::nullopt : std::optional{trimmed(url.child_value())};
}

// The lines for cc_config.xml that keep an app off one GPU.
inline std::string gpu_exclusion(const std::filesystem::path& project_folder, const std::string& app_name,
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
