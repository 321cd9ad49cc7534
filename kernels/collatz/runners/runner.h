// What carries out the launches of a search: a device, or the CPU engine. Both run the same sources. A goal's searcher
// plans each piece and lists its launches before, and judges its hits afterwards.
#pragma once

#include <bit>
#include <span>
#include <variant>

#include "kernels/collatz/method.h"
#include "kernels/device/device.h"

namespace burro::collatz {

using Buffer = Device::Buffer;

// The buffers that a runner keeps itself. The CPU engine has a queue and an outbox for each thread.
enum class Own : std::uint8_t { kParams, kJumps, kQueue, kOutbox };

using Argument = std::variant<Own, Buffer, u32, LookaheadPart>;

struct Launch {
  // How the work-items divide the work.
  enum class Order : std::uint8_t {
    kOneEach,  // each has one thing to do
    kStrided,  // each loops over whole paths, so a device may launch fewer
    kCounted,  // as kOneEach, but they count in one table, which the CPU engine can do on one thread only
  };

  Role kernel = Role::kList;
  u64 items = 0;
  std::vector<Argument> arguments;
  Order order = Order::kOneEach;
};

// The launches of one piece, in their order.
struct PieceLaunches {
  std::span<const std::byte> params;
  std::vector<Launch> preparations;
  Launch sift;
  u32 most_starts_of_item = 0;  // of the sift
  Launch finish;                // its items are the queue's capacity
};

template <typename Params>
std::span<const std::byte> bytes_of(const Params& params) {
  return std::as_bytes(std::span{&params, 1});
}

inline u64 total_in(const Counters& counters) { return std::bit_cast<u64>(counters.total); }

// Turns what the kernels reported into exact findings, or asks for shorter pieces.
using Judge = std::function<std::optional<Findings>(const Counters& counters, std::span<const Hit> hits)>;

class Runner {
 public:
  virtual ~Runner() = default;

  virtual Buffer allocate(std::size_t bytes, std::string_view purpose, const void* contents_or_null) = 0;
  // Call it once, before the first piece.
  virtual void reserve_queue(u32 places) = 0;
  // What a piece's parameters must say, if it wants so many places.
  [[nodiscard]] virtual u32 queue_capacity(u32 wanted) const = 0;
  // Rounds a number of the sift's work-items up to whole groups.
  [[nodiscard]] virtual u64 in_whole_groups(u64 items) const = 0;

  // For kernels that build a table.
  virtual void launch(const Launch& launch) = 0;
  virtual PendingPiece run(const PieceLaunches& piece, Judge judge) = 0;

  template <typename Element>
  Buffer upload(const std::vector<Element>& elements, std::string_view purpose) {
    return allocate(elements.size() * sizeof(Element), purpose, elements.data());
  }
};

std::unique_ptr<Runner> make_device_runner(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Runner> make_cpu_runner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning);

}  // namespace burro::collatz
