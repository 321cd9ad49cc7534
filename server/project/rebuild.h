// Mends what can be mended without a backup. The daemons must not be at work.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Mends the ledger's figures from the results, and has units whose results are not whole done again. Throws a
// DamageError if the ledger has damage that only a backup can mend.
void rebuild(Project& project, const std::filesystem::path& aside);

enum class IfLost : std::uint8_t { kKeepSummary, kDoAgain };

// Makes a campaign's figures anew from its stored results, and withdraws each result that no longer stands.
void review(Project& project, const std::string& name, IfLost if_lost);

// Leaves a campaign's store with only its whole results. One whose structure is damaged moves to the folder `aside`.
void keep_whole_results(const CampaignFolder& folder, const std::filesystem::path& aside);

// Moves an SQLite file, and the two that SQLite keeps beside it.
void move_database(const std::filesystem::path& file, const std::filesystem::path& folder);
// Names the folder to which a mending moves what it replaces.
std::filesystem::path folder_for_replaced(const std::filesystem::path& root);

}  // namespace burro::server
