// A sweep's data stays on the server and on volunteers' disks from its first job until it has ended.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// The name under which one of the campaign's data files is downloaded.
std::string sticky_name(const Campaign& campaign, const std::string& file);

// Copies those of the files that are not yet offered for download into `staging`, and stops clients deleting them.
void offer_sticky_files(Project& project, const Campaign& campaign, const std::vector<std::string>& files,
                        const std::filesystem::path& staging);
void withdraw_download(const Project& project, const std::string& name);
// Takes the campaign's data off the server, and tells clients to delete it.
void release_sticky_files(Project& project, const Campaign& campaign);

}  // namespace burro::server
