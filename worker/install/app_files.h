// app_info.xml, which tells the client of an app that it did not download, and app_config.xml, the volunteer's
// settings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::install {

inline constexpr std::string_view kAppInfoName = "app_info.xml";
inline constexpr std::string_view kAppConfigName = "app_config.xml";

struct App {
  std::string name;
  std::string title;
};

// Each app gets a version for the CPU and one for each of these types of coprocessor.
struct Offer {
  std::vector<App> apps;
  std::vector<std::string> coprocessor_types;
};

// Empty for the CPU.
std::string plan_class(const std::string& coprocessor_type);

// The text of the file in `folder`, with what it lacks of the offer added. All else stays: other apps, comments, and
// what the volunteer has changed. A file that cannot be understood is refused with an InputError.
std::string app_info_with(const Offer& offer, const std::filesystem::path& folder);
std::string app_config_with(const Offer& offer, const std::filesystem::path& folder);

}  // namespace burro::install
