// The client through its own protocol: init_data.xml, a block of shared memory, and two notes that a task leaves.
//
// The shared memory is eight channels of 1,024 bytes. A channel's first byte says whether it is full, and a message of
// XML tags follows, with a zero at its end. The reader empties the channel.
#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <fstream>

#include "support/files.h"
#include "support/log.h"
#include "support/system.h"
#include "worker/boinc/client/client.h"
#include "worker/boinc/client/tags.h"

namespace burro::boinc {
namespace {

constexpr std::size_t kChannelBytes = 1024;
constexpr std::size_t kChannels = 8;
constexpr std::size_t kRequestChannel = 0;
constexpr std::size_t kStatusChannel = 5;

// Without the project's preferences, which may hold any tag.
std::string init_data_text() {
  std::string text = whole_init_data();
  if (const std::size_t open = text.find("<project_preferences>"), close = text.rfind("</project_preferences>");
      open < close && close != std::string::npos) {
    text.erase(open, close - open);
  }
  return text;
}

class ProtocolClient final : public Client {
 public:
  explicit ProtocolClient(const std::string& init_data)
      : client_id_{number_of("client_pid", init_data, 0)},
        earlier_cpu_time_{number_of("wu_cpu_time", init_data, 0.0)},
        checkpoint_cpu_time_{earlier_cpu_time_},
        checkpoint_period_{number_of("checkpoint_period", init_data, 0.0)},
        channels_{init_data.empty()
                      ? nullptr
                      : system::map_shared_memory("boinc_mmap_file", "shm_" + text_of("comm_obj_name", init_data),
                                                  kChannels * kChannelBytes)} {
    if (checkpoint_period_ < Seconds{1}) checkpoint_period_ = std::chrono::minutes{5};
  }

  [[nodiscard]] bool is_connected() const override { return channels_ != nullptr; }

  Requests requests() override {
    if (channels_ == nullptr) return {};
    char* channel = channels_ + kRequestChannel * kChannelBytes;
    if (std::atomic_ref{*channel} != 0) {
      const std::string message{channel + 1, strnlen(channel + 1, kChannelBytes - 1)};
      std::atomic_ref{* channel} = 0;
      const auto says = [&](const char* tag) { return message.find(tag) != std::string::npos; };
      if (says("<abort/>")) abort_ = true;
      if (says("<quit/>")) quit_ = true;
      if (says("<suspend/>") || says("<resume/>")) suspend_ = !says("<resume/>");
    }
    return {abort_, quit_, suspend_, client_id_ != 0 && system::has_ended(client_id_)};
  }

  // A logical name is the file itself, or a short text that names the real one.
  [[nodiscard]] std::filesystem::path resolve(std::string_view name) const override {
    std::string head(kChannelBytes, '\0');
    head.resize(
        std::ifstream{std::filesystem::path{name}, std::ios::binary}.read(head.data(), std::ssize(head)).gcount());
    const std::string target = head.starts_with("<soft_link>") ? text_of("soft_link", head) : "";
    return target.empty() ? name : target;
  }

  void note_fraction_done(double fraction) override {
    fraction_ = fraction;
    if (since_status_.elapsed() >= Seconds{1}) send_status();
  }

  // It replaces a message that the client has not read.
  void send_status() override {
    since_status_.restart();
    if (channels_ == nullptr) return;
    char* channel = channels_ + kStatusChannel * kChannelBytes;
    std::atomic_ref{* channel} = 0;
    *fmt::format_to(channel + 1,
                    "<current_cpu_time>{:e}</current_cpu_time>\n<checkpoint_cpu_time>{:e}</checkpoint_cpu_time>\n"
                    "<fraction_done>{:e}</fraction_done>\n",
                    cpu_time(), checkpoint_cpu_time_, fraction_) = '\0';
    std::atomic_ref{* channel} = 1;
  }

  bool wants_checkpoint() override { return since_checkpoint_.elapsed() >= checkpoint_period_; }

  // The client sees a checkpoint only as a change of this time.
  void note_checkpoint() override {
    since_checkpoint_.restart();
    checkpoint_cpu_time_ = cpu_time();
  }

  void exit_temporarily(Seconds delay, const std::string& reason, bool is_notice) override {
    if (leave_note("boinc_temporary_exit",
                   fmt::format("{:.0f}\n{}\n{}", delay.count(), reason, is_notice ? "notice\n" : ""))) {
      system::exit_now(0);
    }
  }

  void finish(int status) override {
    log::info("Burro called boinc_finish({})", status);
    send_status();
    if (leave_note("boinc_finish_called", fmt::format("{}\n", status))) system::exit_now(status);
  }

 private:
  static bool leave_note(const char* name, const std::string& text) {
    return (std::ofstream{name, std::ios::binary} << text << std::flush).good();
  }

  [[nodiscard]] double cpu_time() const { return earlier_cpu_time_ + system::cpu_time().count(); }

  int client_id_;
  double earlier_cpu_time_;
  double checkpoint_cpu_time_;
  Seconds checkpoint_period_;
  char* channels_;  // null without a client
  std::atomic<bool> abort_ = false;
  std::atomic<bool> quit_ = false;
  std::atomic<bool> suspend_ = false;
  double fraction_ = 0;
  Stopwatch since_status_;
  Stopwatch since_checkpoint_;
};

}  // namespace

std::unique_ptr<Client> Client::join() {
  system::append_stderr_to(kLogName);
  return std::make_unique<ProtocolClient>(init_data_text());
}

std::string api_version() { return "7.20.0"; }

std::optional<InitData> read_init_data() {
  if (!file_exists(kInitDataName)) return std::nullopt;
  const std::string xml = init_data_text();
  return InitData{.gpu_type = text_of("gpu_type", xml),
                  .gpu_usage = number_of("gpu_usage", xml, 0.0),
                  .gpu_opencl_dev_index = number_of("gpu_opencl_dev_index", xml, -1),
                  .gpu_device_num = number_of("gpu_device_num", xml, -1),
                  .ncpus = number_of("ncpus", xml, 0.0),
                  .project_dir = text_of("project_dir", xml),
                  .app_name = text_of("app_name", xml),
                  .wu_name = text_of("wu_name", xml),
                  .computation_deadline = number_of("computation_deadline", xml, 0.0),
                  .work_buf_min_days = number_of("work_buf_min_days", xml, 0.0),
                  .starting_elapsed_time = number_of("starting_elapsed_time", xml, 0.0),
                  .authenticator = text_of("authenticator", xml),
                  .client_pid = number_of("client_pid", xml, 0)};
}

}  // namespace burro::boinc
