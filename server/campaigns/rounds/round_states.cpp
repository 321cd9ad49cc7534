#include "server/campaigns/rounds/round_states.h"

#include "support/log.h"
#include "support/sha256.h"
#include "workunits/data/formats/elements.h"
#include "workunits/train/weights/starting_model.h"

namespace burro::server {
namespace {

// The outputs of a merge, beside the state itself. One that has diverged has none.
constexpr const char* kDigestOutput = "digest";
constexpr const char* kVelocityOutput = "velocity";

Outputs outputs_of(const RoundState& state) {
  Outputs outputs{{kVelocityOutput, std::string{raw_bytes(std::span{state.velocity})}}};
  const std::string& bytes = outputs[std::string{kModelName}] = safetensors_bytes(state.shared);
  outputs[kDigestOutput] = sha256(bytes);
  return outputs;
}

}  // namespace

StartingState RoundStates::add_first(const ModelFile& state) {
  const Outputs outputs = outputs_of({state});
  const std::string& digest = outputs.at(kDigestOutput);
  store_.add(digest, outputs, {});
  return {digest, digest};
}

std::string RoundStates::key_of(const std::vector<UnitRow>& legs) const {
  Sha256 digest;
  digest.add(fmt::format("{} {} {}", StartingState::of(legs.front()).value().key, outer_.rate, outer_.momentum));
  for (const UnitRow& leg : legs) digest.add(leg.summary.at("output").get<std::string>());
  return digest.finish();
}

void RoundStates::merge(const std::vector<UnitRow>& legs, std::uint32_t step) {
  const std::string before = StartingState::of(legs.front()).value().key;
  const auto file_of = [&](const std::string& key) { return parse_safetensors(store_.read(key, kModelName), key); };
  RoundState state{file_of(before)};
  if (store_.has(before, kVelocityOutput))
    append_floats(store_.read(before, kVelocityOutput), {ElementType::Kind::kFloat, sizeof(float)}, state.velocity);
  RoundMerge round_merge{std::move(state)};
  for (const UnitRow& leg : legs) {
    if (leg.summary.at("status") == "diverged") {
      log::warning("unit {} has diverged, so its round is merged without it", leg.number);
    } else if (!round_merge.add(file_of(leg.digest), leg.label.at("leg").contains("pack"))) {
      log::warning("unit {} gave tensors of another net, so its round is merged without it", leg.number);
    }
  }
  const std::optional<RoundState> next = std::move(round_merge).finish(outer_, step);
  store_.add(key_of(legs), next ? outputs_of(*next) : Outputs{}, {});
}

std::optional<StartingState> RoundStates::state_after(const std::vector<UnitRow>& legs) const {
  const std::string key = key_of(legs);
  return store_.has(key, kDigestOutput) ? std::optional{StartingState{store_.read(key, kDigestOutput), key}}
                                        : std::nullopt;
}

// The state goes first, since one without its velocity would be merged as if that were zero.
void RoundStates::drop(const StartingState& state) {
  store_.drop(state.key, kModelName);
  store_.drop(state.key, kVelocityOutput);
}

}  // namespace burro::server
