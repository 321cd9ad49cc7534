// What earlier runs left in a unit's folder. Nothing there is believed unchecked, and nobody's work is overwritten.
#pragma once

#include <optional>
#include <string>

#include "checkpoint/store.h"
#include "worker/run/host.h"
#include "worker/run/unit.h"

namespace burro {

struct EarlierWork {
  std::optional<std::string> result;  // the bytes of result.json, if it is the unit's and all of its files are whole
  checkpoint::State state;            // otherwise the newest checkpoint's, if any
};

// Throws an InputError that says what to do if the folder holds a damaged result, or the work of another unit.
EarlierWork find_earlier_work(const Unit& unit, const Json& canonical, const Host& host,
                              checkpoint::Store& checkpoints);

}  // namespace burro
