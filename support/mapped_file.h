// A file whose bytes stay on disk, and which the system reads as they are used.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace burro {

class MappedFile {
 public:
  // `name` is what messages call it. Throws an UnavailableError.
  MappedFile(std::filesystem::path path, std::string name);

  [[nodiscard]] std::string_view bytes() const { return {start_.get(), size_}; }
  void release_pages() const;
  // Call it before each spell of reading: the bytes follow any change to the file. Throws an InputError.
  void require_unchanged() const;

  // Returns what `survey` makes of the bytes. The answer, one line, stays in the user's cache until the file changes.
  // `question` tells one survey from another.
  std::string remembered(std::string_view question, const std::function<std::string()>& survey) const;

 private:
  std::filesystem::path path_;
  std::string name_;
  std::string stamp_;
  std::filesystem::file_time_type written_;
  std::uint64_t size_ = 0;
  std::shared_ptr<const char> start_;
};

}  // namespace burro
