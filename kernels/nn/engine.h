// What runs the training kernels: a device, the CPU engine or the twin. Commands take effect in their order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "kernels/device/target.h"
#include "kernels/nn/op.h"

namespace burro::nn {

// An op that is ready to run, whole or a few pieces at a time.
struct Launcher {
  uint pieces = 1;
  std::function<void(uint first_piece, uint end_piece)> run;

  void run_whole() const { run(0, pieces); }
};

// All of `second` runs after the last piece of `first`.
inline Launcher followed_by(const Launcher& first, const Launcher& second) {
  return {.pieces = first.pieces, .run = [first, second](uint first_piece, uint end_piece) {
            first.run(first_piece, end_piece);
            if (end_piece == first.pieces) second.run_whole();
          }};
}

// The status as it stood at one point among the commands.
struct PendingStatus {
  std::function<bool()> is_ready;
  std::function<const std::byte*()> bytes;
};

// The most pending statuses that may be in use at once.
inline constexpr std::size_t kMaxPendingStatuses = 4;

class Engine {
 public:
  virtual ~Engine() = default;

  // Buffers are numbered from 0, and the first is the status. Their contents start out as anything.
  virtual BufferId allocate(std::uint64_t bytes, std::string_view purpose) = 0;
  // Frees this buffer and all later ones.
  virtual void release_from(BufferId /*first*/) {}
  virtual Launcher prepare(const Op& op) = 0;
  // Gives a function that runs all the ops for the price of one launch, or an empty one if the engine has no such way.
  virtual std::function<void()> record(std::span<const Op> /*ops*/) { return {}; }
  // The same for a run of several passes, which it also begins.
  virtual std::function<void(const PassInfos&)> record_run(std::span<const Op> /*ops*/) { return {}; }
  // It holds for the ops that run from now on.
  virtual void begin_pass(const PassInfo& pass) {
    write(kStatusBuffer, offsetof(Status, pass), std::as_bytes(std::span{&pass, 1}));
  }

  // The caller may reuse the bytes as soon as this returns.
  virtual void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) = 0;
  // Waits for all commands.
  virtual void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) = 0;
  virtual PendingStatus fetch_status() = 0;
};

// For an engine that has no kernel for an op together with its tail.
inline Launcher prepare_apart(const Op& op, Engine& engine) {
  Launcher all = engine.prepare(op.apart().front());
  for (const Op& next : op.tail) all = followed_by(all, engine.prepare(next));
  return all;
}

std::unique_ptr<Engine> make_twin_engine();
std::unique_ptr<Engine> make_cpu_engine(const Target& target, uint columns);

// Tests the device's basic operations in vectors of every width. Gives a remark if one of them has to be replaced, and
// throws a WrongAnswerError if one cannot be.
std::string test_arithmetic(const Target& target);

// The target's engine, with the tilings that suit it. `columns` are those of a batch.
std::unique_ptr<Engine> make_engine(const Target& target, uint columns);

}  // namespace burro::nn
