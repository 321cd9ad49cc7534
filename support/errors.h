// The kinds of failure that a user can act on. Each message says what failed and, where we know, what to try.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace burro {

inline constexpr int kFaultFoundStatus = 1;  // a check, a test or a comparison ran, and found a fault
inline constexpr int kBadInputStatus = 2;    // the exit status for an InputError
inline constexpr int kTroubleStatus = 3;     // for any other error

// The unit, an option or the output folder is wrong; trying again will not help.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file could not be read or written.
struct DiskError : std::runtime_error {
  // Reads: "cannot write out/result.json: No space left on device"
  DiskError(const std::string& action, const std::filesystem::path& path, const std::string& cause)
      : std::runtime_error{"cannot " + action + " " + path.string() + ": " + cause}, cause_length_{cause.size()} {}

  // For a caller that names the file itself.
  [[nodiscard]] std::string cause() const {
    const std::string message = what();
    return message.substr(message.size() - cause_length_);
  }

 private:
  std::size_t cause_length_;
};

// An OpenCL device is missing, failed, or computed wrongly.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The device lacked the memory, or other resources, for an allocation or a launch. A smaller one may succeed.
struct ShortageError : DeviceError {
  using DeviceError::DeviceError;
};

// The device is there, but trying again is unlikely to help: it is too old, cannot build a kernel, or computes wrongly.
struct UnfitDeviceError : DeviceError {
  using DeviceError::DeviceError;
};

// A check caught the device computing wrongly.
struct WrongAnswerError : UnfitDeviceError {
  using UnfitDeviceError::UnfitDeviceError;
};

}  // namespace burro
