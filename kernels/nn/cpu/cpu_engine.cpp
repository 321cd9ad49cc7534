// Burro's own CPU engine. Every command is done at once, by all of its threads.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/cpu/thread_pool.h"
#include "kernels/nn/cpu/kernels.h"
#include "kernels/nn/cpu/widest.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "kernels/nn/twin/product_trial.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"

namespace burro::nn {
namespace {

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

// It is not cleared, so a page costs nothing until it is used.
class AlignedMemory {
 public:
  explicit AlignedMemory(std::uint64_t bytes)
      : lines_{new CacheLine[(bytes + kOverreadBytes) / sizeof(CacheLine) + 1]} {
    system::prefer_large_pages({reinterpret_cast<char*>(data()), bytes});
  }

  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(lines_.get()); }

 private:
  std::unique_ptr<CacheLine[]> lines_;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it
};

class CpuEngine final : public Engine {
 public:
  CpuEngine(const cpu::Processor& processor, uint columns, IntegerPath path)
      : name_{processor.name()},
        kernels_{cpu::kernels_for<CpuKernels>(processor.set)},
        vectors_{columns % kernels_.wide.lanes == 0 ? kernels_.wide : kernels_.narrow},
        path_{path},
        pool_{processor.threads} {
    for (unsigned thread = 0; thread < pool_.size(); ++thread) scratch_.emplace_back(kScratchBytes);
  }

  BufferId allocate(std::uint64_t bytes, std::string_view /*purpose*/) override {
    if (buffers_.empty()) status_bytes_ = bytes;
    buffers_.emplace_back(bytes);
    return buffers_.size() - 1;
  }

  void release_from(BufferId first) override {
    buffers_.erase(buffers_.begin() + static_cast<std::ptrdiff_t>(first), buffers_.end());
  }

  Launcher prepare(const Op& op) override {
    if (!op.tail.empty()) return prepare_apart(op, *this);
    const Product* product = op.arguments.as<Product>();
    if (product == nullptr) return prepare_lanes(op);
    const CpuBuild& build = build_for(op);
    if (tested_products_.emplace(product->direction, product->operands, build.lanes).second)
      test_product(*product, build);
    return prepare_with_reduction(op, build);
  }

  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    std::copy(bytes.begin(), bytes.end(), buffers_.at(buffer).data() + offset);
  }

  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(buffers_.at(buffer).data() + offset, bytes.size(), bytes.data());
  }

  PendingStatus fetch_status() override {
    const std::byte* bytes = buffers_.at(kStatusBuffer).data();
    return {.is_ready = [] { return true; },
            .bytes = [copy = std::vector(bytes, bytes + status_bytes_)] { return copy.data(); }};
  }

 private:
  template <typename Element>
  [[nodiscard]] Element* address_of(BufferId buffer) const {
    return reinterpret_cast<Element*>(buffers_.at(buffer).data());
  }

  [[nodiscard]] const CpuBuild& build_for(const Op& op) const {
    return fits_widest_vectors(op) ? kernels_.wide : vectors_;
  }

  Launcher prepare_with_reduction(const Op& op, const CpuBuild& build) {
    const ProductLaunches launches = launches_of(op, /*reduces_itself=*/false);
    const Launcher first = prepare_product(launches.product, build);
    return launches.reduce ? followed_by(first, prepare_lanes(*launches.reduce)) : first;
  }

  // A piece is a share of the lanes that takes some microseconds.
  Launcher prepare_lanes(const Op& op) {
    constexpr uint kValuesOfAPiece = 1 << 13;
    const auto run =
        lane_kernel(op, (lane_kernel(op).takes_vectors ? build_for(op) : kernels_.scalar).lane_kernels).run;
    const uint share = round_up(divide_up(kValuesOfAPiece, std::max(op.lane_work, 1U)), kWidestVector);
    std::vector<void*> buffers;
    for (const BufferId buffer : op.buffers()) buffers.push_back(buffers_.at(buffer).data());
    return {.pieces = divide_up(op.lanes, share),
            .run = [this, op, run, share, buffers, has_halves = op.has_halves()](uint first_piece, uint end_piece) {
              pool_.for_each(end_piece - first_piece, [&](std::size_t piece, unsigned /*thread*/) {
                const uint first = (first_piece + static_cast<uint>(piece)) * share;
                run({first, std::min(first + share, op.lanes)}, op.arguments.bytes().data(),
                    address_of<Status>(kStatusBuffer), {buffers.data(), has_halves});
              });
            }};
  }

  // A piece is a block. Tall blocks share the packing of B best, but every thread needs a few blocks.
  Launcher prepare_product(const Op& op, const CpuBuild& build) {
    const Product& args = *op.arguments.as<Product>();
    const uint rows = args.rows + args.bias_rows;
    const uint across = divide_up(args.columns, kBlockColumns) * parts_of(args);
    const uint tallest = lies_along_k(args) ? kMostBlockRows : kMostBlockRows / 2;  // else A is packed too
    const uint down = std::max(divide_up(rows, tallest), divide_up(4 * (pool_.size() - 1), across));
    const std::vector<BufferId> ids = op.buffers();
    const ProductCall call{args,
                           round_up(divide_up(rows, down), kBlockRowStep),
                           address_of<Status>(kStatusBuffer),
                           address_of<float>(ids.at(0)),
                           address_of<float>(ids.at(1)),
                           address_of<float>(ids.at(2)),
                           address_of<float>(ids.at(3)),
                           {address_of<std::byte>(ids.at(4)), op.has_halves()}};
    const BlockProducts& of_bytes = path_ == IntegerPath::kAmx    ? build.amx_products
                                    : path_ == IntegerPath::kVnni ? build.vnni_products
                                                                  : build.integer_products;
    const auto multiply_block = (args.operands == ElementType::kF32 ? build.products : of_bytes).at(args.direction);
    return {.pieces = divide_up(rows, call.block_rows) * across,
            .run = [this, call, multiply_block](uint first_piece, uint end_piece) {
              pool_.for_each(end_piece - first_piece, [&](std::size_t piece, unsigned thread) {
                multiply_block(first_piece + static_cast<uint>(piece), call, scratch_[thread].data());
              });
            }};
  }

  void test_product(const Product& like, const CpuBuild& build) {
    const uint direction = like.direction;
    const BufferId first = buffers_.size();
    const Convolution known = like.operands == ElementType::kI8x4 ? known_integer_convolution(kWidestVector, direction)
                                                                  : known_convolution(kWidestVector);
    const ProductTrial trial{*this, known, direction};
    const bool is_right = trial.result(prepare_with_reduction(trial.op(), build)) == twin_result(known, direction);
    release_from(first);
    if (!is_right) throw WrongAnswerError{fmt::format("{} gave a wrong answer in a matrix product", name_)};
  }

  std::string name_;
  const CpuKernels& kernels_;
  const CpuBuild& vectors_;
  IntegerPath path_;
  cpu::ThreadPool pool_;
  std::vector<AlignedMemory> scratch_;  // by thread
  std::vector<AlignedMemory> buffers_;
  std::uint64_t status_bytes_ = 0;
  std::set<std::tuple<uint, ElementType, uint>> tested_products_;  // by direction, operands and lanes
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Target& target, uint columns) {
  const cpu::Processor& processor = target.cpu.value();
  return std::make_unique<CpuEngine>(
      processor, columns, paths_from(target.integer_path, integer_paths_of(processor), "the CPU engine").front());
}

}  // namespace burro::nn
