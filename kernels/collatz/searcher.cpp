#include "kernels/collatz/searcher.h"

#include "kernels/collatz/method.h"

namespace burro::collatz {
namespace {

class HostSearcher final : public Searcher {
 public:
  explicit HostSearcher(SearchSpec spec) : spec_{std::move(spec)} {}

  [[nodiscard]] std::uint64_t longest_piece() const override { return spec_.longest_piece; }
  PendingPiece start(const Piece& piece, const Bars& /*bars*/) override { return search_on_host(spec_, piece); }

 private:
  SearchSpec spec_;
};

}  // namespace

Piece Piece::between(std::uint64_t begin, std::uint64_t end) const {
  Piece part{first + begin, end - begin, cuts};
  for (std::uint64_t& cut : part.cuts) cut = std::clamp(cut, begin, end) - begin;
  return part;
}

std::unique_ptr<Searcher> make_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  if (target.is_twin()) return std::make_unique<HostSearcher>(spec);
  return method_of(spec.goal).make_searcher(spec, target, tuning);
}

PendingPiece search_on_host(const SearchSpec& spec, const Piece& piece) {
  return {.is_ready = [] { return true; },
          .collect = [findings = method_of(spec.goal).search_plainly(spec, piece)] { return findings; }};
}

}  // namespace burro::collatz
