// PNG and JPEG files, as bytes in the order channel, row, column.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nn/graph/shape.h"

namespace burro {

inline constexpr std::uint64_t kMaxPicturePixels = 1 << 27;

// Judges by the file's extension alone.
bool is_picture(const std::filesystem::path& path);

// picture_shape() and read_picture() throw an InputError that names the file. A picture has 1 channel or 3.
Shape picture_shape(const std::filesystem::path& path);
bool has_16_bits(const std::filesystem::path& path);
// Turns the picture upright, converts it to the shape's size and channels, and lays it on a white background.
std::vector<std::uint8_t> read_picture(const std::filesystem::path& path, Shape shape);

std::string png_bytes(const std::vector<std::uint8_t>& planes, Shape shape);

}  // namespace burro
