// What Burro adds to a BOINC project's web site.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::server {

// Writes the pages and the form of preferences into the current folder, and links them from the home page. Returns the
// steps that are left to the operator.
std::vector<std::string> put_web_pages_in_place();

// Replaces the samples that make_project leaves in html/project/.
void configure_new_web_site(const std::filesystem::path& root, const std::string& title);

}  // namespace burro::server
