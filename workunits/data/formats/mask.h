// A mask is a picture whose pixels stand for classes: by their grey, their place in a palette, or their colour.
#pragma once

#include <filesystem>
#include <vector>

#include "nn/graph/shape.h"

namespace burro {

// A value below kTransparent is a grey or a place in a palette. A colour is kColour + 0xRRGGBB.
inline constexpr std::uint32_t kTransparent = 1 << 24;
inline constexpr std::uint32_t kColour = 1 << 25;

// As in "38", "#ff8000" or "transparent".
std::string mask_value_text(std::uint32_t value);
// Throws an InputError.
std::uint32_t parse_mask_value(const std::string& text);

struct Mask {
  Extent size;
  std::vector<std::uint32_t> values;   // row by row
  std::vector<std::uint32_t> palette;  // the colour of each place, if the values are places

  // A colour picture of greys alone, or one whose palette is, has greys. A JPEG file must be black and white, and gives
  // 0 and 255. Throws an InputError that names the file.
  static Mask read(const std::filesystem::path& path);

  [[nodiscard]] std::uint32_t colour_of(std::uint32_t value) const;
  // Each pixel takes the value that lies under its centre.
  [[nodiscard]] Mask stretched_to(Extent other) const;
  // Throws an InputError if a grey is above 255.
  [[nodiscard]] std::string png() const;
};

}  // namespace burro
