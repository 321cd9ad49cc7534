#include "workunits/data/formats/picture.h"

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

#include <memory>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace burro {
namespace {

[[noreturn]] void refuse_picture(const std::filesystem::path& path) {
  const char* cause = file_exists(path) ? "it is no PNG or JPEG picture, or it is damaged" : "there is no such file";
  throw InputError{fmt::format("{}: {}", path.string(), cause)};
}

// The EXIF orientation says how to turn the stored pixels upright: first transpose them, and then mirror them.
struct Orientation {
  bool is_transposed = false;
  bool mirrors_columns = false;
  bool mirrors_rows = false;

  explicit Orientation(const std::filesystem::path& path) {
    const std::unique_ptr<ExifData, void (*)(ExifData*)> data{exif_data_new_from_file(path.string().c_str()),
                                                              exif_data_unref};
    const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    const int tag =
        entry != nullptr && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(data.get())) : 1;
    is_transposed = tag >= 5 && tag <= 8;
    mirrors_columns = tag == 2 || tag == 3 || tag == 6 || tag == 7;
    mirrors_rows = tag == 3 || tag == 4 || tag == 7 || tag == 8;
  }

  [[nodiscard]] Shape turned(Shape shape) const {
    return is_transposed ? Shape{shape.channels, shape.width, shape.height} : shape;
  }

  // Maps a pixel's index in the upright picture to its index in the stored one.
  [[nodiscard]] std::uint64_t stored_place(std::uint64_t pixel, Shape upright) const {
    const std::uint64_t row = mirrors_rows ? upright.height - 1 - pixel / upright.width : pixel / upright.width;
    const std::uint64_t column = mirrors_columns ? upright.width - 1 - pixel % upright.width : pixel % upright.width;
    return is_transposed ? column * upright.height + row : row * upright.width + column;
  }
};

}  // namespace

bool is_picture(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg";
}

Shape picture_shape(const std::filesystem::path& path) {
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info(path.string().c_str(), &width, &height, &channels) == 0 || width < 1 || height < 1)
    refuse_picture(path);
  const Shape shape{channels < 3 ? 1U : 3U, static_cast<std::uint32_t>(height), static_cast<std::uint32_t>(width)};
  if (shape.pixels() > kMaxPicturePixels) {
    throw InputError{
        fmt::format("{}: it has {} pixels, and the limit is {}", path.string(), shape.pixels(), kMaxPicturePixels)};
  }
  return Orientation{path}.turned(shape);
}

bool has_16_bits(const std::filesystem::path& path) { return stbi_is_16_bit(path.string().c_str()) != 0; }

std::vector<std::uint8_t> read_picture(const std::filesystem::path& path, Shape shape) {
  constexpr int kWhite = 255;
  const Shape own = picture_shape(path);
  const Orientation orientation{path};
  const Shape lying = orientation.turned(shape);
  const int colours = static_cast<int>(shape.channels);
  const int with_alpha = colours + 1;
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> decoded{
      stbi_load(path.string().c_str(), &width, &height, nullptr, with_alpha), stbi_image_free};
  if (!decoded) refuse_picture(path);

  const stbi_uc* pixels = decoded.get();
  std::vector<stbi_uc> stretched;
  if (own.height != shape.height || own.width != shape.width) {
    stretched.resize(shape.pixels() * with_alpha);
    if (stbir_resize_uint8_generic(pixels, width, height, 0, stretched.data(), static_cast<int>(lying.width),
                                   static_cast<int>(lying.height), 0, with_alpha, colours, 0, STBIR_EDGE_CLAMP,
                                   STBIR_FILTER_DEFAULT, STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
      throw std::bad_alloc{};
    }
    pixels = stretched.data();
  }
  std::vector<std::uint8_t> planes(shape.size());
  for (std::uint64_t i = 0; i < planes.size(); ++i) {
    const stbi_uc* pixel = pixels + orientation.stored_place(i % shape.pixels(), shape) * with_alpha;
    planes[i] = static_cast<std::uint8_t>(
        kWhite - ((kWhite - pixel[i / shape.pixels()]) * pixel[colours] + kWhite / 2) / kWhite);
  }
  return planes;
}

std::string png_bytes(const std::vector<std::uint8_t>& planes, Shape shape) {
  std::vector<std::uint8_t> pixels(planes.size());
  for (std::uint64_t i = 0; i < planes.size(); ++i)
    pixels[i % shape.pixels() * shape.channels + i / shape.pixels()] = planes[i];
  std::string file;
  const auto append = [](void* text, void* bytes, int count) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
  };
  if (stbi_write_png_to_func(append, &file, static_cast<int>(shape.width), static_cast<int>(shape.height),
                             static_cast<int>(shape.channels), pixels.data(), 0) == 0) {
    throw std::bad_alloc{};
  }
  return file;
}

}  // namespace burro
