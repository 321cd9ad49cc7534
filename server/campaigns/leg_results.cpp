#include "server/campaigns/leg_results.h"

#include "workunits/result_file.h"

namespace burro::server {
namespace {

constexpr const char* kEarlierEpochsKey = "earlier_epochs_in";

}  // namespace

std::string shortened_result(const std::string& text, std::size_t earlier_epochs, const std::string& before) {
  Json result = parse_result(text);
  Json& epochs = result.at("epochs");
  if (result.at("status") != "paused" || earlier_epochs == 0 || earlier_epochs > epochs.size()) return text;
  for (std::size_t number = 1; number <= earlier_epochs; ++number) {
    if (number != epochs.size() && result.value("best_epoch", Json{}) != number) epochs[number - 1] = nullptr;
  }
  result[kEarlierEpochsKey] = before;
  return result_text(result.at("unit"), result);
}

std::string whole_result(ResultStore& store, const std::string& key) {
  std::string text = store.read(key, kResultName);
  Json result = parse_result(text);
  if (!result.contains(kEarlierEpochsKey)) return text;
  Json& epochs = result.at("epochs");
  for (Json earlier = result; earlier.contains(kEarlierEpochsKey);) {
    earlier = parse_result(store.read(earlier.at(kEarlierEpochsKey), kResultName));
    for (std::size_t i = 0; i < std::min(epochs.size(), earlier.at("epochs").size()); ++i) {
      if (epochs[i].is_null()) epochs[i] = earlier.at("epochs")[i];
    }
  }
  result.erase(kEarlierEpochsKey);
  return result_text(result.at("unit"), result);
}

}  // namespace burro::server
