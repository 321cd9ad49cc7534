// All that is known of the first part of a unit's work. It is the same however that was cut into pieces.
//
// The work is a row of offsets that take about equally long: starts or, for `verify`, thin slices of its part.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kernels/collatz/searcher.h"
#include "workunits/json.h"

namespace burro::collatz {

class Tally {
 public:
  virtual ~Tally() = default;

  [[nodiscard]] virtual std::uint64_t length() const = 0;
  [[nodiscard]] virtual std::uint64_t searched() const = 0;
  [[nodiscard]] virtual double starts_per_offset() const { return 1; }
  // Completes "Resuming at ...".
  [[nodiscard]] virtual std::string position() const = 0;

  // These four concern a piece that begins at an offset that has not been searched yet.
  [[nodiscard]] virtual std::uint64_t farthest_end(std::uint64_t offset) const = 0;
  // A length that is searched faster, and is nearly as great.
  [[nodiscard]] virtual std::uint64_t rounded(std::uint64_t /*offset*/, std::uint64_t length) const { return length; }
  [[nodiscard]] virtual Piece piece(std::uint64_t offset, std::uint64_t length) const = 0;
  [[nodiscard]] virtual Bars bars(std::uint64_t /*offset*/) const { return {}; }

  // The findings of the piece of the next `length` offsets.
  virtual void add(std::uint64_t length, const Findings& findings) = 0;

  virtual void note_checked() = 0;
  [[nodiscard]] virtual std::unique_ptr<Tally> as_last_checked() const = 0;

  [[nodiscard]] virtual std::string save() const = 0;
  // Throws an InputError if the bytes are no state of this unit.
  virtual void restore(std::string_view state) = 0;

  [[nodiscard]] virtual Json answer() const = 0;
};

}  // namespace burro::collatz
