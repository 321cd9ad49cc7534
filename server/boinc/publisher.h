// Writes the public page, and on a BOINC project's web site also the standings that volunteers see.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/project/project.h"
#include "support/clock.h"

namespace burro::server {

class Publisher {
 public:
  explicit Publisher(std::filesystem::path page) : page_{std::move(page)} {}

  // Call it again and again. The standings are passed over as often as it takes to keep them to a twentieth of the
  // time.
  void publish(Project& project, const std::vector<std::string>& names);

 private:
  std::filesystem::path page_;
  Clock::time_point standings_due_;
};

}  // namespace burro::server
