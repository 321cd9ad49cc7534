#include "workunits/data/formats/mask.h"

#include <fmt/core.h>
#include <stb/stb_image.h>

#include <algorithm>
#include <memory>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "workunits/data/formats/elements.h"
#include "workunits/data/formats/picture.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

constexpr std::uint32_t kEveryChannel = 0x010101;
constexpr std::uint32_t kWhiteLevel = 255;

bool is_grey_colour(std::uint32_t colour) { return colour == kColour + (colour & kWhiteLevel) * kEveryChannel; }

// Returns a PNG file's palette, and puts in its place one whose red is each entry's number. The decoder reads no
// checksum. An entry's transparency changes no red.
std::vector<std::uint32_t> swap_palette(std::string& file) {
  constexpr std::size_t kColourType = 25;
  constexpr char kIndexed = 3;
  std::vector<std::uint32_t> palette;
  if (!file.starts_with("\x89PNG") || file.size() <= kColourType || file[kColourType] != kIndexed) return palette;
  for (std::uint64_t chunk = 8; chunk + 8 <= file.size() && palette.empty();) {
    const std::uint64_t end = chunk + 8 + unsigned_from(file.substr(chunk, 4), std::endian::big);
    for (std::uint64_t at = chunk + 8; file.compare(chunk + 4, 4, "PLTE") == 0 && at + 3 <= std::min(end, file.size());
         at += 3) {
      palette.push_back(kColour + static_cast<std::uint32_t>(unsigned_from(file.substr(at, 3), std::endian::big)));
      file[at] = static_cast<char>(palette.size() - 1);
    }
    chunk = end + 4;
  }
  return palette;
}

// Compression leaves most pixels of a black and white picture near one of the two.
std::vector<std::uint32_t> values_of_jpeg(const std::filesystem::path& path, Shape shape) {
  const std::vector<std::uint8_t> greys = read_picture(path, {1, shape.height, shape.width});
  const auto between = std::ranges::count_if(greys, [](int grey) { return grey > 24 && grey < 232; });
  if (20 * between > std::ssize(greys))
    throw InputError{path.string() + ": JPEG blurs the classes of a mask that is not black and white; save it as PNG"};
  std::vector<std::uint32_t> values;
  for (const std::uint8_t grey : greys) values.push_back(grey > kWhiteLevel / 2 ? kWhiteLevel : 0);
  return values;
}

}  // namespace

std::string mask_value_text(std::uint32_t value) {
  if (value >= kColour) return fmt::format("#{:06x}", value - kColour);
  return value == kTransparent ? "transparent" : std::to_string(value);
}

std::uint32_t parse_mask_value(const std::string& text) {
  const std::string word = lower_case(trimmed(text));
  if (word == mask_value_text(kTransparent)) return kTransparent;
  const bool is_colour = word.starts_with('#') && word.size() == 7;
  const auto value = is_colour ? parsed_as<std::uint32_t>(word.substr(1), 16) : parsed_as<std::uint32_t>(word);
  if (!value || (!is_colour && *value > UINT16_MAX))
    throw InputError{excerpt(text) + R"( is no value of a mask, as are 255, "#ff8000" and "transparent")"};
  return is_colour ? kColour + *value : *value;
}

Mask Mask::read(const std::filesystem::path& path) {
  constexpr int kChannels = 4;
  const Shape shape = picture_shape(path);
  Mask mask{{shape.height, shape.width}};
  std::string file = read_file(path, INT32_MAX);
  if (file.starts_with("\xFF\xD8")) return {mask.size, values_of_jpeg(path, shape)};
  mask.palette = swap_palette(file);
  int width = 0;
  int height = 0;
  // A value of 8 bits comes in both bytes.
  const std::unique_ptr<stbi_us, void (*)(void*)> decoded{
      stbi_load_16_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), static_cast<int>(file.size()), &width,
                               &height, nullptr, kChannels),
      stbi_image_free};
  if (!decoded || shape.pixels() != std::uint64_t{1} * width * height)
    throw InputError{path.string() + ": the mask is damaged"};
  const bool is_deep_grey = shape.channels == 1 && has_16_bits(path);
  mask.values.resize(shape.pixels());
  for (const stbi_us* pixel = decoded.get(); std::uint32_t & value : mask.values) {
    const std::uint32_t red = pixel[0] & kWhiteLevel;
    if (is_deep_grey || !mask.palette.empty()) {
      value = is_deep_grey ? pixel[0] : std::min(red, static_cast<std::uint32_t>(mask.palette.size() - 1));
    } else {
      value = pixel[3] == 0 ? kTransparent : kColour + ((pixel[0] >> 8) << 16) + (pixel[1] & 0xFF00) + (pixel[2] >> 8);
    }
    pixel += kChannels;
  }
  // A palette of one colour tells no classes apart, so its places do.
  const bool has_grey_palette = !mask.palette.empty() && std::ranges::all_of(mask.palette, is_grey_colour) &&
                                (mask.palette.size() == 1 || mask.palette[0] != mask.palette[1]);
  if (has_grey_palette || std::ranges::all_of(mask.values, is_grey_colour)) {
    for (std::uint32_t& value : mask.values) value = mask.colour_of(value) & kWhiteLevel;
    mask.palette.clear();
  }
  return mask;
}

std::uint32_t Mask::colour_of(std::uint32_t value) const {
  if (!palette.empty()) return palette.at(value);
  return value >= kTransparent ? value : kColour + std::min(value, kWhiteLevel) * kEveryChannel;
}

Mask Mask::stretched_to(Extent other) const {
  Mask stretched{other, {}, palette};
  stretched.values.reserve(std::uint64_t{other.height} * other.width);
  for (std::uint64_t row = 0; row < other.height; ++row) {
    const std::uint64_t first = (2 * row + 1) * size.height / 2 / other.height * size.width;
    for (std::uint64_t column = 0; column < other.width; ++column)
      stretched.values.push_back(values[first + (2 * column + 1) * size.width / 2 / other.width]);
  }
  return stretched;
}

std::string Mask::png() const {
  const auto [least, most] = std::ranges::minmax(values);
  if (most > kWhiteLevel && least < kTransparent)
    throw InputError{"a mask of 16 bits cannot be written as a picture; let --out end in .npy"};
  const Shape shape{most <= kWhiteLevel ? 1U : least == kTransparent ? 4U : 3U, size.height, size.width};
  std::vector<std::uint8_t> planes;
  for (const int shift : shape.channels == 1 ? std::vector{0} : std::vector{16, 8, 0}) {
    for (const std::uint32_t value : values) planes.push_back(static_cast<std::uint8_t>(value >> shift));
  }
  for (std::size_t i = 0; planes.size() < shape.size(); ++i)
    planes.push_back(values[i] == kTransparent ? 0 : kWhiteLevel);
  return png_bytes(planes, shape);
}

}  // namespace burro
