#include "workunits/data/tokens/token_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "nn/graph/limits.h"
#include "support/byte_stream.h"
#include "support/errors.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"

namespace burro {
namespace {

constexpr std::uint64_t kMostUnzippedBytes = std::uint64_t{2} << 30;
constexpr std::uint64_t kNarrowShardMagic = 20240520;
constexpr std::uint64_t kWideShardMagic = 20240801;

struct TokenHeader {
  ElementType type;
  std::uint64_t count = 0;
};

// llm.c's header has 256 words of 32 bits. The first three are a magic number, a version and the count.
std::optional<TokenHeader> read_token_header(InputFile& file) {
  if (is_npy(file)) {
    const auto [type, shape] = read_npy_header(file);
    if (std::ranges::count_if(shape, [](std::uint64_t extent) { return extent > 1; }) > 1) {
      file.fail(R"(the array has several rows. Save array.reshape(-1) if they follow each other, or else give them as )"
                R"("x", with their labels as "y")");
    }
    return TokenHeader{type, element_count(shape)};
  }
  if (!is_llmc_shard(file)) return std::nullopt;
  const std::string header = file.read_header(1024);
  const auto word = [&](std::size_t place) { return unsigned_from(header.substr(4 * place, 4), std::endian::little); };
  const bool is_narrow = word(0) == kNarrowShardMagic;
  if (word(1) != (is_narrow ? 1 : 7))
    file.fail(fmt::format("this is a shard of llm.c of the unknown version {}", word(1)));
  return TokenHeader{{ElementType::Kind::kUnsigned, is_narrow ? 2U : 4U}, word(2)};
}

template <typename Word>
void add_as(const std::vector<float>& tokens, Sha256& hash) {
  const std::vector<Word> words(tokens.begin(), tokens.end());
  hash.add(std::string(1, char{sizeof(Word)})).add(raw_bytes(std::span{words}));
}

}  // namespace

bool is_llmc_shard(InputFile& file) {
  const std::uint64_t magic = unsigned_from(file.peek(4), std::endian::little);
  return magic == kNarrowShardMagic || magic == kWideShardMagic;
}

TokenFile::TokenFile(InputFile file, std::optional<ElementType> bare_type) : name_{file.name()} {
  if (file.peek(1).empty()) fail("the file is empty");
  const std::optional<TokenHeader> header = read_token_header(file);
  if (!header && !bare_type) {
    fail(other_format_of(file).value_or(
        R"(this is neither a .npy file nor a shard of llm.c. Name the type of bare tokens, as in "token_type": )"
        R"("uint16"; and give a text as "text")"));
  }
  type_ = header ? header->type : bare_type.value();
  header_bytes_ = file.position();
  mapped_ = file.mapped();
  if (!mapped_) unzipped_ = file.read(kMostUnzippedBytes);
  if (!mapped_ && !file.peek(1).empty())
    fail("it unpacks to over " + format_bytes(kMostUnzippedBytes) + "; unpack it first");
  if (header && (stored().size() % type_.size != 0 || count() != header->count)) {
    fail(fmt::format("the header gives {} tokens, but the file is too {} for that", header->count,
                     count() < header->count ? "short" : "long"));
  }
  if (!header) refuse_wrong_bare_type();
  if (count() == 0) fail("the file holds no tokens");
}

// Read in halves, wide tokens have an upper half that is always small.
void TokenFile::refuse_wrong_bare_type() const {
  constexpr std::size_t kEnough = 1 << 12;
  constexpr std::size_t kLeastEvidence = 64;
  if (stored().size() % type_.size != 0)
    fail(fmt::format(R"(its {} bytes make no whole number of tokens of this "token_type")", stored().size()));
  std::vector<float> tokens;
  append_tokens(0, std::min<std::uint64_t>(count(), kEnough), tokens);
  if (tokens.size() < kLeastEvidence) return;
  const auto is_printable = [](char letter) {
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\r';
  };
  if (type_.size > 1 && std::ranges::all_of(stored().substr(0, kEnough), is_printable))
    fail(R"(this is a text, and no binary tokens; give it as "text", or save the tokens with NumPy)");
  std::array<float, 2> highest{};
  for (std::size_t i = 0; i < tokens.size(); ++i) highest.at(i % 2) = std::max(highest.at(i % 2), tokens[i]);
  const float most_in_upper_half = type_.size == 2 && highest[0] > 1 << 15 ? kMaxTokens >> 16 : 0;
  if (type_.size < 8 && highest[0] > 1 && highest[1] <= most_in_upper_half)
    fail(fmt::format(R"(every second number is {}, so the tokens seem wider than "token_type" says)",
                     highest[1] == 0 ? "0" : "tiny"));
}

std::string_view TokenFile::stored() const { return mapped_ ? mapped_->bytes().substr(header_bytes_) : unzipped_; }

void TokenFile::append_tokens(std::uint64_t first, std::uint64_t count, std::vector<float>& tokens) const {
  if (mapped_) mapped_->require_unchanged();
  append_floats(stored().substr(first * type_.size, count * type_.size), type_, tokens);
}

void TokenFile::release_pages() const {
  if (mapped_) mapped_->release_pages();
}

// The digest is of blocks of 2^16 tokens. Each block is its tokens' width in bytes, 2 if that will do and else 4, and
// then the tokens, little-endian.
std::string TokenFile::highest_and_digest() const {
  constexpr std::uint64_t kBlock = 1 << 16;
  constexpr std::uint64_t kResident = 1 << 22;
  const auto is_token = [](float number) {
    return number >= 0 && number < kMaxTokens && number == static_cast<float>(static_cast<int>(number));
  };
  Sha256 hash;
  int highest = 0;
  std::vector<float> tokens;
  for (std::uint64_t first = 0; first < count(); first += kBlock) {
    if (first % kResident == 0) release_pages();
    tokens.clear();
    append_tokens(first, kBlock, tokens);
    int of_block = 0;
    for (const float& token : tokens) {
      if (!is_token(token)) {
        fail(fmt::format("the token {}, at position {}, is not a whole number from 0 to {}", token,
                         first + (&token - tokens.data()) + 1, kMaxTokens - 1));
      }
      of_block = std::max(of_block, static_cast<int>(token));
    }
    of_block < 1 << 16 ? add_as<std::uint16_t>(tokens, hash) : add_as<std::uint32_t>(tokens, hash);
    highest = std::max(highest, of_block);
  }
  release_pages();
  return fmt::format("{} {}", highest, hash.finish());
}

TokenSurvey TokenFile::survey() const {
  const auto read_all = [&] { return highest_and_digest(); };
  const std::string question = fmt::format("tokens {} {}", static_cast<int>(type_.kind), type_.size);
  const std::string answer = mapped_ ? mapped_->remembered(question, read_all) : read_all();
  return {count(), static_cast<std::uint32_t>(std::stoul(answer)), answer.substr(answer.find(' ') + 1)};
}

void TokenFile::fail(std::string_view cause) const { throw InputError{fmt::format("{}: {}", name_, cause)}; }

}  // namespace burro
