// The one seam to BOINC's client. A program links one of its two sides: library.cpp, which calls the BOINC API, or
// protocol.cpp, for the builds that cannot link that library.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "support/clock.h"

namespace burro::boinc {

inline constexpr std::string_view kInitDataName = "init_data.xml";
inline constexpr std::string_view kLogName = "stderr.txt";

// What we use of init_data.xml, under BOINC's own names.
struct InitData {
  std::string gpu_type;
  double gpu_usage = 0;
  int gpu_opencl_dev_index = -1;
  int gpu_device_num = -1;
  double ncpus = 0;
  std::string project_dir;  // on Windows in the ANSI code page
  std::string app_name;
  std::string wu_name;
  double computation_deadline = 0;  // in seconds since 1970; 0 if there is none
  double work_buf_min_days = 0;
  double starting_elapsed_time = 0;
  std::string authenticator;
  int client_pid = 0;
};

// Nothing if this folder has no such file.
std::optional<InitData> read_init_data();

// What to declare in an app version. The client chooses by it how it talks to the task.
std::string api_version();

struct Requests {
  bool abort = false;
  bool quit = false;
  bool suspend = false;
  bool is_client_gone = false;
};

// Without a client it asks nothing, and takes each name as it is.
class Client {
 public:
  // Sends stderr to the end of kLogName. Call it once. Throws a DiskError.
  static std::unique_ptr<Client> join();
  virtual ~Client() = default;

  // Whether the shared memory is open, through which all requests come.
  [[nodiscard]] virtual bool is_connected() const = 0;
  // Any thread may call it.
  virtual Requests requests() = 0;
  // Where the file with this logical name really is.
  [[nodiscard]] virtual std::filesystem::path resolve(std::string_view name) const = 0;

  // The client hears of it within a second, or at once through send_status().
  virtual void note_fraction_done(double fraction) = 0;
  virtual void send_status() = 0;

  // By the volunteer's interval.
  virtual bool wants_checkpoint() = 0;
  virtual void note_checkpoint() = 0;

  // These two end the process, unless the disk is too full for the note that they leave for the client.
  virtual void exit_temporarily(Seconds delay, const std::string& reason, bool is_notice) = 0;
  virtual void finish(int status) = 0;
};

}  // namespace burro::boinc
