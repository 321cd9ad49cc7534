// The client through the BOINC API. This is the only file that knows that library.
#include <boinc_api.h>
#include <fmt/core.h>
#include <version.h>

#include <array>

#include "support/errors.h"
#include "support/files.h"
#include "support/system.h"
#include "worker/boinc/client/client.h"

namespace burro::boinc {
namespace {

class LibraryClient final : public Client {
 public:
  LibraryClient() {
    BOINC_OPTIONS options{};
    boinc_options_defaults(options);
    options.direct_process_action = 0;  // or the library would freeze or end us wherever we were, without a checkpoint
    if (const int error = boinc_init_options(&options); error != 0) {
      throw DiskError{"start", "the BOINC API", fmt::format("its error {}; is this folder writable?", error)};
    }
    boinc_wu_cpu_time(checkpoint_cpu_time_);
  }

  [[nodiscard]] bool is_connected() const override { return boinc_is_standalone() == 0; }

  Requests requests() override {
    BOINC_STATUS status{};
    boinc_get_status(&status);
    return {status.abort_request != 0, status.quit_request != 0, status.suspended != 0, status.no_heartbeat != 0};
  }

  [[nodiscard]] std::filesystem::path resolve(std::string_view name) const override {
    std::string path;
    boinc_resolve_filename_s(std::string{name}.c_str(), path);
    return path;
  }

  void note_fraction_done(double fraction) override { boinc_fraction_done(fraction_ = fraction); }

  void send_status() override {
    // The channel holds one message, and an older one that the client has not read would keep ours out.
    std::array<char, MSG_CHANNEL_SIZE> stale{};
    if (boinc_is_standalone() == 0) app_client_shm->shm->app_status.get_msg(stale.data());
    double cpu_time = 0;
    boinc_wu_cpu_time(cpu_time);
    boinc_report_app_status(cpu_time, checkpoint_cpu_time_, fraction_);
  }

  bool wants_checkpoint() override { return boinc_time_to_checkpoint() != 0; }

  void note_checkpoint() override {
    boinc_checkpoint_completed();
    boinc_wu_cpu_time(checkpoint_cpu_time_);
  }

  void exit_temporarily(Seconds delay, const std::string& reason, bool is_notice) override {
    system::skip_exit_handlers();
    boinc_temporary_exit(static_cast<int>(delay.count()), reason.c_str(), is_notice);
  }

  void finish(int status) override {
    system::skip_exit_handlers();
    boinc_finish(status);
  }

 private:
  double fraction_ = 0;
  double checkpoint_cpu_time_ = 0;
};

}  // namespace

std::unique_ptr<Client> Client::join() { return std::make_unique<LibraryClient>(); }

std::string api_version() { return BOINC_VERSION_STRING; }

std::optional<InitData> read_init_data() {
  if (!file_exists(kInitDataName)) return std::nullopt;
  APP_INIT_DATA data;
  boinc_parse_init_data_file();
  boinc_get_init_data(data);
  return InitData{data.gpu_type,
                  data.gpu_usage,
                  data.gpu_opencl_dev_index,
                  data.gpu_device_num,
                  data.ncpus,
                  data.project_dir,
                  data.app_name,
                  data.wu_name,
                  data.computation_deadline,
                  data.global_prefs.work_buf_min_days,
                  data.starting_elapsed_time,
                  data.authenticator,
                  data.client_pid};
}

}  // namespace burro::boinc
