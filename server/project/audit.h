// Searches parts of the results that wait for an audit again, on this machine.
#pragma once

#include "server/project/project.h"

namespace burro::server {

// Audits every such result. After each it rests, so that it is at work for no more than `share` of the time.
void audit_results(Project& project, const std::string& device, double share);

}  // namespace burro::server
