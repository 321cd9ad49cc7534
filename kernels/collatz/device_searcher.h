// What the two goals' searchers share: the device, the buffers, and a piece's way there and back.
//
// A piece is one set of parameters sent, a few kernels, and one outbox read, all queued at once. The queue is in order,
// so pieces share the device's buffers, and only their host memory is their own.
#pragma once

#include <span>

#include "kernels/collatz/layout.h"
#include "kernels/collatz/searcher.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/staging.h"

namespace burro::collatz {

std::unique_ptr<Searcher> make_delay_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Searcher> make_converge_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

class DeviceSearcher : public Searcher {
 public:
  [[nodiscard]] std::uint64_t longest_piece() const final { return longest_piece_; }
  PendingPiece start(const Piece& piece, const Bars& bars) final;

 protected:
  // Turns what the device reported into exact findings, or asks for shorter pieces.
  using Judge = std::function<std::optional<Findings>(const Counters&, std::span<const Hit>)>;

  DeviceSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning, std::size_t params_bytes);

  virtual PendingPiece launch(const Piece& piece, const Bars& bars) = 0;

  // Fills in all parameters but the bar and the residue count.
  [[nodiscard]] PieceParams params_for(const Piece& piece, unsigned depth) const;

  // Enough groups for a kernel that walks up to `paths` whole paths.
  [[nodiscard]] std::size_t groups_to_walk(const opencl::Kernel& kernel, std::uint64_t paths) const;

  // Sends the parameters, calls `queue_kernels`, and asks for the outbox.
  PendingPiece round_trip(const void* goal_params, const PieceParams& params,
                          const std::function<void()>& queue_kernels, Judge judge);

  [[noreturn]] void fail_check(const BigInt& start) const;

  const SearchSpec spec_;
  const Tuning tuning_;
  opencl::Device device_;
  cl::Buffer params_;
  cl::Buffer jumps_;
  cl::Buffer queue_;
  cl::Buffer outbox_;

 private:
  [[nodiscard]] u32 queue_capacity(std::uint64_t count) const;

  const std::uint64_t longest_piece_;
  const std::size_t params_bytes_;
  opencl::StagingRing staging_;
};

}  // namespace burro::collatz
