// What a new project needs of its machine: a web server that can reach it, and cron.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace burro::server {

// Writes Apache's file, and opens the project to the web server and to nobody else. Returns the steps that need root.
std::vector<std::string> prepare_for_web_server(const std::filesystem::path& root, const std::string& web_user);

// Only cron restarts a daemon that has ended. Returns cron_step() if this user's crontab cannot be changed.
std::optional<std::string> add_to_crontab(const std::filesystem::path& root);
std::string cron_step(const std::filesystem::path& root);

}  // namespace burro::server
