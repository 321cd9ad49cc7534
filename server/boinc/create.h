// Makes a BOINC project for Burro, from BOINC's built server and a database server.
#pragma once

#include "server/boinc/install.h"

namespace burro::server {

struct NewProject {
  std::filesystem::path folder;  // its last part is the project's short name
  std::filesystem::path boinc;   // where BOINC's server was built
  std::string url;               // of the web server; the project's address is this and its short name
  std::string title;             // if it is empty, the short name
  std::string db_host;           // HOST or HOST:PORT; if it is empty, this machine's socket
  std::string db_name;           // if it is empty, the short name
  std::string db_user;           // if it is empty, the user's own name
  std::filesystem::path db_password_file;
  std::string web_user = "www-data";
  bool uses_cron = true;
};

struct Creation {
  Installation installation;
  std::string url;  // which volunteers attach to
};

// Its daemons then run. Throws an InputError before anything is made if a value is unfit, or something is missing.
Creation create_project(NewProject wanted, const std::vector<PlatformBuild>& builds);

}  // namespace burro::server
