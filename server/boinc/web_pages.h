// What Burro adds to a BOINC project's web site.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::server {

// Changes the sample settings that make_project leaves in html/project/project.inc.
void configure_new_web_site(const std::filesystem::path& root, const std::string& title);

}  // namespace burro::server
