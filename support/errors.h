// The kinds of failure that a user can act on. Each message says what failed and, where we know, what to try.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

namespace burro {

inline constexpr int kFaultFoundStatus = 1;  // a check, a test or a comparison ran, and found a fault
inline constexpr int kBadInputStatus = 2;    // for an InputError or an UnavailableError
inline constexpr int kTroubleStatus = 3;     // for any other error

// The unit, an option or the output folder is wrong; trying again will not help.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The machine has trouble that may pass, such as too little free memory. It is no fault of the unit or the device.
struct MachineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file or folder that the user named may well be right, but cannot be used now: it is locked, or reading it failed.
struct UnavailableError : MachineError {
  using MachineError::MachineError;
};

// A file could not be read or written.
struct DiskError : MachineError {
  // Reads: "cannot write out/result.json: No space left on device"
  DiskError(const std::string& action, const std::filesystem::path& path, const std::string& cause)
      : MachineError{"cannot " + action + " " + path.string() + ": " + cause}, cause_length_{cause.size()} {}
  DiskError(const std::string& action, const std::filesystem::path& path, std::error_code code)
      : DiskError{action, path, code.message()} {
    code_ = code;
  }

  // The message without the action and the path, for a caller that names the file itself.
  [[nodiscard]] std::string cause() const {
    const std::string message = what();
    return message.substr(message.size() - cause_length_);
  }
  // It is 0 if the cause is not an error of the operating system.
  [[nodiscard]] std::error_code code() const { return code_; }

 private:
  std::size_t cause_length_;
  std::error_code code_;
};

// The unit is sound and so is the device, but the unit needs more memory than the device or the computer has.
struct TooLargeError : std::runtime_error {
  using std::runtime_error::runtime_error;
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
