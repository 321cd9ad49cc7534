// The buffers of a run, worked out before any is allocated. An id is a position in the table; a purpose is only for
// messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/nn/op.h"

namespace burro::nn {

struct BufferSpec {
  std::string purpose;
  std::uint64_t bytes = 0;
  std::string contents;  // of a constant
};

// The ops of one kind of pass, and the tensor that holds the net's output when they have run.
struct PassOps {
  std::vector<Op> ops;
  Tensor output;
};

// The methods that count floats throw an InputError if kernels could not index so many.
class BufferTable {
 public:
  BufferId add_bytes(std::string purpose, std::uint64_t count);
  BufferId add_floats(const std::string& purpose, std::uint64_t count);
  // Makes a buffer at least so long.
  void grow(BufferId id, std::uint64_t floats);
  // Equal constants share a buffer.
  template <typename Element>
  Tensor add_constant(const std::string& purpose, const std::vector<Element>& contents) {
    const std::string_view bytes = raw_bytes(std::span{contents});
    return array_in(add_constant_bytes(purpose, bytes), bytes.size() / sizeof(uint),
                    std::is_same_v<Element, float> ? ElementType::kF32 : ElementType::kU32);
  }
  // It lives from the first op of one pass that names it to the last. Its id holds until place_temporaries().
  BufferId add_temporary(const std::string& purpose, std::uint64_t floats);

  // Gives temporaries whose lifetimes do not overlap the same buffer, and puts its id into the ops. Call it once.
  // Ops that only lead to `sink` keep theirs a little longer, so that the next ops need not wait for them.
  void place_temporaries(std::span<PassOps> passes, std::optional<BufferId> sink = {});

  [[nodiscard]] const std::vector<BufferSpec>& all() const { return specs_; }
  [[nodiscard]] std::uint64_t total_bytes() const;
  [[nodiscard]] const BufferSpec& largest() const;

 private:
  BufferId add_constant_bytes(std::string purpose, std::string_view contents);

  std::vector<BufferSpec> specs_;
  std::vector<BufferSpec> temporaries_;
};

}  // namespace burro::nn
