#include "worker/jobs/collatz/packing.h"

#include <nlohmann/json.hpp>

#include "support/errors.h"

namespace burro::collatz {
namespace {

// The number in the head of a CBOR item, which is removed; none if it is cut short or states no length.
std::optional<std::uint64_t> take_cbor_head(std::string_view& bytes) {
  const unsigned tag = bytes.front() & 31;
  const std::size_t width = tag < 24 ? 0 : std::size_t{1} << (tag - 24);
  if (tag > 27 || width >= bytes.size()) return std::nullopt;
  std::uint64_t number = width == 0 ? tag : 0;
  for (const unsigned char byte : bytes.substr(1, width)) number = number << 8 | byte;
  bytes.remove_prefix(1 + width);
  return number;
}

// The library's reader recurses into lists, and into strings of unstated length. Our states nest four deep.
bool is_shallow_cbor(std::string_view bytes) {
  constexpr std::size_t kDeepest = 8;
  enum Type : std::uint8_t { kBytes = 2, kText = 3, kList = 4, kMap = 5 };
  std::vector<std::uint64_t> items_left{1};
  while (!items_left.empty()) {
    if (items_left.back()-- == 0) {
      items_left.pop_back();
      continue;
    }
    if (bytes.empty() || items_left.size() > kDeepest) return false;
    const unsigned type = static_cast<unsigned char>(bytes.front()) >> 5;
    const std::optional<std::uint64_t> number = take_cbor_head(bytes);
    if (!number || (type >= kBytes && type <= kMap && *number > bytes.size())) return false;
    if (type == kBytes || type == kText) bytes.remove_prefix(*number);
    if (type == kList || type == kMap) items_left.push_back(type == kMap ? 2 * *number : *number);
  }
  return true;
}

}  // namespace

Json pack_value(const BigInt& value) {
  std::vector<std::uint8_t> bytes;
  export_bits(value, std::back_inserter(bytes), 8);
  return Json::binary(std::move(bytes));
}

BigInt unpack_value(const Json& packed) {
  BigInt value;
  const std::vector<std::uint8_t>& bytes = packed.get_binary();
  if (!bytes.empty()) import_bits(value, bytes.begin(), bytes.end(), 8);
  return value;
}

std::string pack_state(const Json& state) {
  std::string bytes;
  Json::to_cbor(state, bytes);
  return bytes;
}

Json unpack_state(std::string_view bytes) { return is_shallow_cbor(bytes) ? Json::from_cbor(bytes) : Json{}; }

void refuse_state() {
  throw InputError{"the checkpoint does not hold a state of this unit; add --fresh to start again"};
}

}  // namespace burro::collatz
