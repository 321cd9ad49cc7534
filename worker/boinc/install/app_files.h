// app_info.xml tells the client of an app that it did not download. app_config.xml has the volunteer's settings.
#pragma once

#include <string>
#include <vector>

#include "worker/boinc/install/payload.h"

namespace burro::install {

struct App {
  std::string name;
  std::string title;
};

// Each app gets a version for each of these types of coprocessor and, the first time, one for the CPU.
struct Offer {
  std::vector<App> apps;
  std::vector<std::string> coprocessor_types;
};

// The plan class of the CPU is empty.
std::string plan_class(const std::string& coprocessor_type);

// Both files of the current folder, with what they lack of the offer added. All else stays: other apps, comments, and
// what the volunteer has changed. A file that cannot be understood is refused with an InputError.
std::vector<File> app_files_with(const Offer& offer);

}  // namespace burro::install
