#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "checkpoint/frame.h"
#include "support/byte_stream.h"
#include "support/clock.h"
#include "workunits/json.h"

namespace burro {

struct Progress {
  double done = 0;
  double total = 1;
  std::string_view noun;    // what they count, such as "numbers"
  std::string note;         // how it is going, such as "epoch 2/10, loss 0.412"
  std::uint64_t beats = 0;  // rises whenever the device finishes something, be it a repeat

  [[nodiscard]] double fraction() const { return done / total; }
};

struct CheckedState {
  checkpoint::State state;
  double fraction = 0;
};

// The work on one unit. Its saved state and its answer hold nothing of the device.
class Job {
 public:
  virtual ~Job() = default;

  // Works for about this long. A few launches may still be under way when it returns.
  // This and settle() throw a WrongAnswerError if a check fails.
  virtual void advance(Seconds slice) = 0;
  [[nodiscard]] virtual bool is_finished() const = 0;
  [[nodiscard]] virtual Progress progress() const = 0;

  // Brings what save() gives up to date, as far as it can after waiting for the launches under way.
  virtual void settle() {}
  // Never touches the device, so it works after the device has failed. Null if it failed within settle().
  [[nodiscard]] virtual checkpoint::State save() const = 0;
  // The state after the last work that passed a check, or else the first state. It never touches the device either.
  [[nodiscard]] virtual CheckedState last_checked() const { return {save(), progress().fraction()}; }
  // Call it only before the first advance(). Throws an InputError if the state does not fit the unit.
  virtual void restore(checkpoint::State state) = 0;
  // Sends the state and the data to the device, which the first advance() does otherwise.
  virtual void upload() {}
  // Completes "Resuming at ...".
  [[nodiscard]] virtual std::string position() const = 0;

  // Once finished: the fields of result.json that belong to the unit's kind.
  [[nodiscard]] virtual Json answer() const = 0;
  // Once finished: the other files that the job makes, by their names. The job must outlive them.
  [[nodiscard]] virtual std::map<std::string, ByteSource> files() const { return {}; }
};

}  // namespace burro
