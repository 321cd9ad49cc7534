// Reads a contribution from any of the ledger's tables that hold one.
#pragma once

#include "server/sqlite_file.h"
#include "server/volunteers.h"

namespace burro::server {

inline Contribution contribution_in(const SqliteFile::Row& row) {
  return {.user = row.getColumn("user").getInt64(),
          .host = row.getColumn("host").getInt64(),
          .copy = row.getColumn("copy").getInt64(),
          .sent = row.getColumn("sent").getInt64(),
          .received = row.getColumn("received").getInt64()};
}

}  // namespace burro::server
