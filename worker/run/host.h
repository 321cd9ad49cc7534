#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "worker/run/job.h"

namespace burro {

// Whoever runs us and watches the work.
class Host {
 public:
  enum class Order : std::uint8_t { kGoOn, kPause, kSaveAndPause, kQuit };

  virtual ~Host() = default;

  // Where a file with a logical name, such as "result.json", really is.
  [[nodiscard]] virtual std::filesystem::path resolve(std::string_view name) const = 0;
  [[nodiscard]] virtual std::filesystem::path checkpoint_folder() const = 0;

  // The rest is called by the run loop, many times a second.
  virtual Order order() = 0;
  virtual void report(const Progress& progress) = 0;
  virtual bool wants_checkpoint() = 0;
  virtual void checkpoint_written() = 0;
};

}  // namespace burro
