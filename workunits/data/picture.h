// PNG and JPEG files, as bytes in the order channel, row, column.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nn/graph/shape.h"

namespace burro {

inline constexpr std::uint64_t kMaxPicturePixels = 1 << 27;

// By its name.
bool is_picture(const std::filesystem::path& path);

// These throw an InputError that names the file. A picture has 1 channel or 3.
Shape picture_shape(const std::filesystem::path& path);
bool has_16_bits(const std::filesystem::path& path);
// Upright, stretched to the shape, made grey or coloured, and laid on white where it is transparent.
std::vector<std::uint8_t> read_picture(const std::filesystem::path& path, Shape shape);

std::string png_bytes(const std::vector<std::uint8_t>& planes, Shape shape);

}  // namespace burro
