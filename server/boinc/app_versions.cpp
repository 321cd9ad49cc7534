#include "server/boinc/app_versions.h"

#include <cmath>
#include <sstream>

#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/sha256.h"
#include "worker/boinc/client/client.h"
#include "worker/kinds.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;
using install::File;

constexpr std::array<std::string_view, 3> kPortablePlatforms{"x86_64-pc-linux-gnu", "aarch64-unknown-linux-gnu",
                                                             "windows_x86_64"};

// BOINC never lets a published file change, so each name holds a digest.
File published(File file) {
  file.name = fmt::format("burro_{}_{}", sha256(file.bytes).substr(0, 16), file.name.filename().string());
  return file;
}

// The main program is the first of the files.
PlatformBuild build_of(std::string platform, const TemplateValues& needs, std::vector<File> files,
                       const std::vector<TemplateValues>& copied = {}) {
  const TemplateValues values{{"MAIN_PROGRAM", files.front().name.string()}, {"API_VERSION", boinc::api_version()}};
  files.push_back({"version.xml", filled(embedded_template("version.xml"), values, copied)});
  return {std::move(platform), filled(embedded_template("plan_class_spec.xml"), needs), std::move(files)};
}

// Its plan classes have names of their own, since a project keeps the classes that it has, with their limits.
PlatformBuild portable_build(const std::string& platform, std::string program) {
  const bool is_windows = platform.starts_with("windows");
  // The client reports Windows 10 and 11 as "..., (10.00.BUILD.00)". UTF-8 paths came with build 18362.
  const TemplateValues windows{{"SUFFIX", "_windows"},
                               {"SYSTEM", R"(<os_regex>\(10\.00\.(18[3-9]|19|[2-9])</os_regex>)"}};
  const TemplateValues old_linux{{"SUFFIX", "_glibc217"}, {"SYSTEM", "<min_libc_version>217</min_libc_version>"}};
  return build_of(platform, is_windows ? windows : old_linux,
                  {published({is_windows ? "burro.exe" : "burro", std::move(program), true})});
}

// A portable package says in share/burro/platform what it is for.
PlatformBuild build_in(const fs::path& package) {
  if (!file_exists(package)) throw InputError{package.string() + ": there is no such file"};
  const bool is_zip = lower_case(package.extension().string()) == ".zip";
  const auto member = [&](const std::string& name) {
    const std::string path = fs::absolute(package).string();
    const system::Ending ending = system::run_program(
        {.words = is_zip ? std::vector<std::string>{"/usr/bin/unzip", "-p", path, "*/" + name}
                         : std::vector<std::string>{"/bin/tar", "-xOf", path, "--wildcards", "*/" + name},
         .drops_stderr = true});
    if (ending.succeeded && !ending.output.empty()) return ending.output;
    throw InputError{fmt::format("{} is damaged, or is no archive from `./dev package TARGET`: cannot read {} in it",
                                 package.string(), name)};
  };
  const std::string platform = trimmed(member("share/burro/platform"));
  if (std::find(kPortablePlatforms.begin(), kPortablePlatforms.end(), platform) == kPortablePlatforms.end()) {
    throw InputError{
        fmt::format("{} is for the unknown platform {}; upgrade burro-project", package.string(), excerpt(platform))};
  }
  return portable_build(platform, member(platform.starts_with("windows") ? "bin/burro.exe" : "bin/burro"));
}

PlatformBuild build_beside_us() {
  const fs::path program = system::program_path().replace_filename(install::program_name());
  std::vector<File> payload = install::read_payload(program);
  if (payload.size() == 1 && file_exists(program.parent_path() / "../share/burro/platform")) {
    return portable_build(system::boinc_platform(), std::move(payload.back().bytes));
  }
  std::vector<File> files{published({"launcher.sh", std::string{embedded_template("launcher.sh")}, true})};
  std::vector<TemplateValues> copied;
  for (const File& file : payload) {
    files.push_back(published(file));
    copied.push_back({{"PHYSICAL_NAME", files.back().name.string()}, {"NAME", file.name.string()}});
  }
  const TemplateValues needs{
      {"SUFFIX", ""}, {"SYSTEM", fmt::format("<min_libc_version>{}</min_libc_version>", system::glibc_version())}};
  return build_of(system::boinc_platform(), needs, std::move(files), copied);
}

// The highest version, unless it has another program for one of these platforms. Then the next, which hosts prefer.
std::string version_for(const std::vector<PlatformBuild>& builds) {
  long highest = 0;
  bool is_other = false;
  for (const Kind& kind : kinds()) {
    const fs::path app = fs::path{"apps"} / kind.app_name();
    if (!file_exists(app)) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{app}) {
      if (entry.path().filename() != "version.xml") continue;
      const long number = std::lround(100 * std::atof(entry.path().lexically_relative(app).begin()->c_str()));
      if (number > highest) is_other = false;
      highest = std::max(highest, number);
      for (const PlatformBuild& build : builds) {
        if (number != highest || !entry.path().parent_path().filename().string().starts_with(build.platform + "__"))
          continue;
        is_other = is_other || read_file(entry, kMaxUnitBytes) != build.files.back().bytes;
      }
    }
  }
  const long number = std::max(highest + (is_other ? 1 : 0), 100L);
  return fmt::format("{}.{:02}", number / 100, number % 100);
}

}  // namespace

std::vector<PlatformBuild> builds_from(const std::vector<fs::path>& packages) {
  std::vector<PlatformBuild> builds;
  const auto has_build_for = [&](const std::string& platform) {
    return std::ranges::count(builds, platform, &PlatformBuild::platform) > 0;
  };
  for (const fs::path& package : packages) {
    PlatformBuild build = build_in(package);
    if (has_build_for(build.platform))
      throw InputError{fmt::format("{} is the second package for {}", package.string(), build.platform)};
    builds.push_back(std::move(build));
  }
  if (!has_build_for(system::boinc_platform())) builds.push_back(build_beside_us());
  return builds;
}

std::string PlatformBuild::plan_classes(const App& app) const {
  const std::uint64_t mebibytes = gpu_bytes_of_queue(app.queue) >> 20;
  const std::string size = app.gpu_gigabytes();
  pugi::xml_document classes;
  classes.load_string(filled(class_template, {{"SIZE", size.empty() ? "" : "_" + size + "g"},
                                              {"GPU_MEMORY", std::to_string(mebibytes)},
                                              {"GPU_MEMORY_USED", std::to_string(mebibytes / 3 * 2)}})
                          .c_str());
  for (const pugi::xpath_node& found : classes.select_nodes("//plan_class")) {
    const bool is_for_cpus = found.node().child("gpu_type").empty();
    if (!(is_for_cpus ? app.runs_on_cpus() : app.runs_on_gpus())) found.parent().remove_child(found.node());
  }
  std::ostringstream text;
  classes.print(text);
  return text.str();
}

std::vector<std::string> PlatformBuild::plan_class_names(const App& app) const {
  pugi::xml_document classes;
  classes.load_string(plan_classes(app).c_str());
  std::vector<std::string> names;
  for (const pugi::xml_node plan_class : classes.first_child()) names.emplace_back(plan_class.child_value("name"));
  return names;
}

std::string put_versions_in_place(const std::vector<PlatformBuild>& builds, const std::vector<App>& apps) {
  std::string version = version_for(builds);
  for (const PlatformBuild& build : builds) {
    std::vector<File> files = build.files;
    for (const File& file : build.files) {
      const fs::path signature = fs::path{kFolderToSign} / file.name += ".sig";
      if (file_exists(signature)) files.push_back({signature.filename(), read_file(signature, kMaxUnitBytes)});
    }
    for (const App& app : apps) {
      for (const std::string& plan_class : build.plan_class_names(app)) {
        const fs::path folder = fs::path{"apps"} / app.name() / version / (build.platform + "__" + plan_class);
        for (const File& file : files) install::put_in_place({folder / file.name, file.bytes, file.is_program});
      }
    }
  }
  return version;
}

}  // namespace burro::server
