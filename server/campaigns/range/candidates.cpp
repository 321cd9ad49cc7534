#include "server/campaigns/range/candidates.h"

#include <map>

#include "worker/jobs/collatz/spelling.h"

namespace burro::server {

bool overshadows(const Json& one, const Json& other) {
  return collatz::value_in(one) >= collatz::value_in(other) && collatz::start_in(one) < collatz::start_in(other);
}

void add_candidates(Json& candidates, const Json& more) {
  std::map<BigInt, Json> by_start;
  for (const Json& entry : candidates) by_start.emplace(collatz::start_in(entry), entry);
  for (const Json& entry : more) by_start.emplace(collatz::start_in(entry), entry);
  Json all = Json::array();
  for (auto& [start, entry] : by_start) all.push_back(std::move(entry));
  candidates = Json::array();
  collatz::append_records(candidates, all);
}

}  // namespace burro::server
