#include "server/boinc/certificates.h"

#include <fmt/chrono.h>

#include "server/boinc/daemons.h"
#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/log.h"

namespace burro::server {
namespace {

constexpr const char* kSignsNothing = "dont_generate_upload_certificates";
constexpr const char* kTakesAnything = "ignore_upload_certificates";

// Of the table `result`, in which server_state is 1 or 2 for an unsent copy, and 4 for one that is out.
constexpr const char* kLacksSignature = "xml_doc_in LIKE '%<file_info>%' AND xml_doc_in NOT LIKE '%<xml_signature>%'";

struct UnsignedCopies {
  std::int64_t count = 0;
  std::time_t last_deadline = 0;
};

UnsignedCopies open_unsigned_copies(BoincDatabase& database) {
  const std::string query = fmt::format(
      "SELECT COUNT(*), COALESCE(MAX(report_deadline), 0) FROM result WHERE server_state IN (1, 2, 4) AND {}",
      kLacksSignature);
  const BoincDatabase::Row row = database.query(query).at(0);
  return {std::stoll(row[0]), std::stoll(row[1])};
}

// The signed text is that of BOINC's add_signatures().
std::string with_signatures(const ConfigFile& config, const std::string& description) {
  const std::string key = (config.folder("key_dir", "keys") / "upload_private").string();
  return replaced(description, R"(<file_info>[\s\S]*?(?=</file_info>))", [&](const std::smatch& file) {
    pugi::xml_document parsed;
    parsed.load_string((file.str() + "</file_info>").c_str());
    const pugi::xml_node info = parsed.first_child();
    const std::string text =
        fmt::format("<name>{}</name><max_nbytes>{:.0f}</max_nbytes>", trimmed(info.child_value("name")),
                    info.child("max_nbytes").text().as_double());
    return fmt::format("{}<xml_signature>\n{}</xml_signature>\n", file.str(),
                       run_tool(config.project(), {"crypt_prog", "-sign_string", text, key}));
  });
}

// A copy may stay unsent for ever, so the wait would have no end if these were left as they are.
void sign_unsent_copies(const ConfigFile& config, BoincDatabase& database) {
  constexpr int kAtOnce = 1000;
  for (const BoincDatabase::Row& row :
       database.query(fmt::format("SELECT id, xml_doc_in FROM result WHERE server_state IN (1, 2) AND {} LIMIT {}",
                                  kLacksSignature, kAtOnce))) {
    database.query(fmt::format("UPDATE result SET xml_doc_in = {} WHERE id = {} AND server_state IN (1, 2)",
                               database.quoted(with_signatures(config, row[1])), row[0]));
  }
}

// A transitioner reads config.xml only when it starts.
bool transitioner_may_be_older_than(const ConfigFile& config) {
  return std::ranges::any_of(daemons_of(config.project(), "transitioner"), [&](const Daemon& daemon) {
    return daemon.is_running && (config.has_changed() || !file_exists(daemon.pid_file) ||
                                 last_write_time(daemon.pid_file) < last_write_time(config.path()));
  });
}

// That shows that the transitioner signs, since we sign nothing ourselves until it does.
bool newest_copy_is_signed(BoincDatabase& database) {
  return database.number("SELECT xml_doc_in LIKE '%<xml_signature>%' FROM result ORDER BY id DESC LIMIT 1") == 1;
}

// Returns whether it has set them to be required.
bool require_if_all_are_signed(const ConfigFile& config, BoincDatabase& database) {
  if (transitioner_may_be_older_than(config) && !newest_copy_is_signed(database)) return false;
  sign_unsent_copies(config, database);
  if (open_unsigned_copies(database).count > 0) return false;
  config.set(kTakesAnything, "0");
  return true;
}

}  // namespace

void switch_certificates_on(const ConfigFile& config, BoincDatabase* database) {
  if (config.is_on(kSignsNothing)) config.set(kSignsNothing, "0");
  if (!config.is_on(kTakesAnything)) return;
  if (database != nullptr) {
    require_if_all_are_signed(config, *database);
  } else if (config.value("db_name").empty()) {
    config.set(kTakesAnything, "0");
  }
}

void require_certificates_when_possible(const std::filesystem::path& root, BoincDatabase& database) try {
  const ConfigFile config{root};
  if (config.is_on(kSignsNothing) || !config.is_on(kTakesAnything)) return;
  if (!require_if_all_are_signed(config, database)) return;
  save_settings(config);
  log::info("No copy without an upload certificate is out, so certificates are now required");
} catch (const DiskError& error) {
  log::warning("upload certificates are not yet required: {}", error.what());
}

std::optional<std::string> certificate_warning(const ConfigFile& config, BoincDatabase* database) {
  if (config.is_on(kSignsNothing)) {
    return "upload certificates are off, so one volunteer can replace another's result; run `burro-project upgrade`";
  }
  if (!config.is_on(kTakesAnything)) return std::nullopt;
  const UnsignedCopies copies = database != nullptr ? open_unsigned_copies(*database) : UnsignedCopies{};
  if (copies.last_deadline == 0) {
    return "upload certificates are not yet required; `feed` sees to that once the daemons have been restarted";
  }
  return fmt::format(
      "upload certificates are not yet required, since {} copies lack one; `feed` sees to that when they are back, "
      "or after {:%F %R} UTC",
      copies.count, fmt::gmtime(copies.last_deadline));
}

}  // namespace burro::server
