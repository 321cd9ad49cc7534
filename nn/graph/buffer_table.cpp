#include "nn/graph/buffer_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/errors.h"

namespace burro::nn {
namespace {

constexpr BufferId kFirstTemporary = BufferId{1} << 30;

std::uint64_t bytes_of_floats(const std::string& purpose, std::uint64_t count) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 31;
  if (count > kMost) {
    throw InputError{
        fmt::format("{} would take {} values, and the limit is {}; lower \"batch\"", purpose, count, kMost)};
  }
  return count * sizeof(float);
}

// Calls `visit(id, time)` for each mention of a temporary. Time counts the ops through all passes.
template <typename Visit>
void for_each_temporary(std::span<PassOps> passes, Visit visit) {
  std::size_t time = 0;
  for (PassOps& pass : passes) {
    for (Op& op : pass.ops) {
      op.for_each_buffer([&](BufferId& id) {
        if (id >= kFirstTemporary) visit(id, time);
      });
      ++time;
    }
    if (pass.output.buffer >= kFirstTemporary) visit(pass.output.buffer, time++);
  }
}

// Those that ops use which only lead to the sink.
std::set<BufferId> side_temporaries(std::span<const PassOps> passes, BufferId sink) {
  std::set<BufferId> found;
  std::set<BufferId> read_by_others;
  for (const PassOps& pass : passes) {
    std::vector<Op> ops;
    for (const Op& op : pass.ops) std::ranges::move(op.apart(), std::back_inserter(ops));
    for (auto op = ops.rbegin(); op != ops.rend(); ++op) {
      const bool is_aside =
          op->outputs.back().buffer != kStatusBuffer && std::ranges::all_of(op->outputs, [&](const Tensor& output) {
            return output.buffer == sink || output.buffer == kStatusBuffer ||
                   (output.buffer >= kFirstTemporary && !read_by_others.contains(output.buffer));
          });
      for (const BufferId id : op->buffers()) (is_aside ? found : read_by_others).insert(id);
    }
  }
  return found;
}

}  // namespace

BufferId BufferTable::add_bytes(std::string purpose, std::uint64_t count) {
  constexpr std::uint64_t kLeast = kWidestVector * sizeof(float);  // OpenCL has no empty buffers
  specs_.push_back({std::move(purpose), std::max(count, kLeast)});
  return specs_.size() - 1;
}

BufferId BufferTable::add_floats(const std::string& purpose, std::uint64_t count) {
  return add_bytes(purpose, bytes_of_floats(purpose, count));
}

void BufferTable::grow(BufferId id, std::uint64_t floats) {
  BufferSpec& spec = id >= kFirstTemporary ? temporaries_.at(id - kFirstTemporary) : specs_.at(id);
  spec.bytes = std::max(spec.bytes, bytes_of_floats(spec.purpose, floats));
}

BufferId BufferTable::add_constant_bytes(std::string purpose, std::string_view contents) {
  const auto same = std::ranges::find(specs_, contents, &BufferSpec::contents);
  if (same != specs_.end()) return same - specs_.begin();
  const BufferId id = add_bytes(std::move(purpose), contents.size());
  specs_[id].contents = contents;
  return id;
}

BufferId BufferTable::add_temporary(const std::string& purpose, std::uint64_t floats) {
  temporaries_.push_back({purpose, bytes_of_floats(purpose, floats)});
  return kFirstTemporary + temporaries_.size() - 1;
}

// The largest goes first, and each takes the first buffer that is free for its whole lifetime. So none has to grow.
void BufferTable::place_temporaries(std::span<PassOps> passes, std::optional<BufferId> sink) {
  constexpr std::size_t kOpsBeside = 8;
  const std::set<BufferId> of_side_ops = sink ? side_temporaries(passes, *sink) : std::set<BufferId>{};
  std::map<BufferId, std::pair<std::size_t, std::size_t>> lifetimes;  // the first time and the last
  for_each_temporary(passes, [&](BufferId id, std::size_t time) {
    lifetimes.try_emplace(id, time, time).first->second.second = time + (of_side_ops.contains(id) ? kOpsBeside : 0);
  });
  const auto spec_of = [&](BufferId id) -> const BufferSpec& { return temporaries_[id - kFirstTemporary]; };
  std::vector<BufferId> by_size;
  for (const auto& [id, lifetime] : lifetimes) by_size.push_back(id);
  std::ranges::stable_sort(by_size, std::greater{}, [&](BufferId id) { return spec_of(id).bytes; });

  const BufferId first_shared = specs_.size();
  std::vector<std::map<std::size_t, std::size_t>> bookings;  // of each shared buffer: first times, by last times
  std::map<BufferId, BufferId> places;
  for (const BufferId id : by_size) {
    const std::pair<std::size_t, std::size_t> lifetime = lifetimes[id];
    const auto is_free = [&](const auto& booked) {
      const auto next = booked.lower_bound(lifetime.first);
      return next == booked.end() || next->second > lifetime.second;
    };
    const std::size_t place = std::find_if(bookings.begin(), bookings.end(), is_free) - bookings.begin();
    if (place == bookings.size()) {
      bookings.emplace_back();
      add_bytes(spec_of(id).purpose, spec_of(id).bytes);
    }
    bookings[place][lifetime.second] = lifetime.first;
    places[id] = first_shared + place;
  }
  for_each_temporary(passes, [&](BufferId& id, std::size_t /*time*/) { id = places[id]; });
}

std::uint64_t BufferTable::total_bytes() const {
  std::uint64_t total = 0;
  for (const BufferSpec& spec : specs_) total += spec.bytes;
  return total;
}

const BufferSpec& BufferTable::largest() const { return *std::ranges::max_element(specs_, {}, &BufferSpec::bytes); }

}  // namespace burro::nn
