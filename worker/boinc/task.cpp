#include "worker/boinc/task.h"

#include <fmt/chrono.h>

#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/best_find.h"
#include "worker/boinc/back_off.h"
#include "worker/boinc/boinc_host.h"
#include "worker/boinc/project_folder.h"
#include "worker/boinc/task_log.h"
#include "worker/kinds.h"
#include "worker/run/run.h"
#include "workunits/result_file.h"

namespace burro::boinc {
namespace {

enum class Trouble : std::uint8_t { kMachine, kDevice, kUnfitDevice };

// The init data decides the GPU. `--device` repeats its device number, and counts only where that is missing.
// A task never takes more cores than the client has set aside for it.
Assignment assignment_from(const TaskInfo& task, const Arguments& arguments, const Preferences& preferences) {
  Assignment assignment = task.assignment;
  if (arguments.device_number && assignment.device_number < 0 && (assignment.is_gpu() || !task.has_client)) {
    assignment.device_number = static_cast<int>(*arguments.device_number);
  }
  if (const std::optional<unsigned> threads = arguments.threads ? arguments.threads : preferences.cpu_threads) {
    assignment.cores = std::max(task.names_cores ? std::min(assignment.cores, *threads) : *threads, 1U);
  }
  return assignment;
}

// An upload's name holds a random number, and a server without upload certificates lets whoever knows it replace the
// file.
Secrets secrets_of(const BoincHost& host) {
  Secrets secrets;
  // Real keys have 32 digits or more. Hiding a very short one would only garble the log.
  if (host.task().account_key.size() >= 8) secrets.emplace_back(host.task().account_key, "[account key]");
  for (const Kind& kind : kinds()) {
    for (const std::string& name : kind.outputs()) {
      const std::filesystem::path upload = host.resolve(name);
      secrets.emplace_back(upload.string(), name);
      secrets.emplace_back(upload.filename().string(), name);
    }
  }
  return secrets;
}

class Task {
 public:
  explicit Task(const Arguments& arguments)
      : arguments_{arguments},
        host_{arguments.checkpoint_interval},
        secrets_{secrets_of(host_)},
        target_{.double_check = arguments.double_check, .hang_deadline = arguments.hang_deadline},
        coprocessor_type_{host_.task().assignment.gpu_type} {
    trim_log(kLogName);
    log::set_editor(task_log_editor(kLogName, secrets_));
    target_.cache_folder = keep_caches_in(host_.task().project_folder);
    follow_preferences();
    log::info("Started on {:%F} with {}", fmt::localtime(std::time(nullptr)), resources());
    if (!host_.task().app_name.empty()) log::detail("App: {}", host_.task().app_name);
    for (const std::string& argument : arguments.ignored) log::detail("Ignoring the argument {}", excerpt(argument));
  }

  [[noreturn]] void run() try {
    host_.require_connection();
    host_.leave_on_request_while_starting();
    log::write(best_find_in(parse_result(work())));
    host_.finish(0);
  } catch (const InputError& error) {
    fail(error.what(), kBadInputStatus);
  } catch (const TooLargeError& error) {
    // A unit that has run on this host fits another of its GPUs, or fitted before, so its work is worth waiting for.
    if (has_resumed_) back_off(error.what(), Trouble::kMachine);
    fail(error.what(), kTroubleStatus);
  } catch (const UnfitDeviceError& error) {
    back_off(error.what(), Trouble::kUnfitDevice);
  } catch (const DeviceError& error) {
    back_off(error.what(), Trouble::kDevice);
  } catch (const MachineError& error) {
    back_off(error.what(), Trouble::kMachine);
  } catch (const std::system_error& error) {  // such as a thread that cannot be started
    back_off(error.what(), Trouble::kMachine);
  } catch (const std::bad_alloc&) {
    back_off("out of memory", Trouble::kMachine);
  } catch (const std::exception& error) {
    fail(error.what(), kTroubleStatus);
  }

 private:
  // An argument is for this computer alone, so it beats the web page. That page's pace is for GPUs only.
  void follow_preferences() {
    const Preferences& preferences = host_.preferences();
    assignment_ = assignment_from(host_.task(), arguments_, preferences);
    target_.gentle = arguments_.gentle || (preferences.gentle && assignment_.is_gpu());
    target_.time_share = assignment_.is_gpu() ? arguments_.gpu_percent.value_or(preferences.gpu_percent) / 100 : 1;
  }

  [[nodiscard]] std::string resources() const {
    return describe(assignment_) + (target_.gentle ? ", gently" : "") +
           (target_.time_share < 1 ? fmt::format(", for {:g}% of the time", 100 * target_.time_share) : "");
  }

  void choose_device() {
    if (!assignment_.is_gpu()) {
      target_.cpu = cpu::Processor{.threads = std::min(assignment_.cores, cpu::kMostThreads)};
      return;
    }
    const DeviceInfo gpu = assigned_gpu(discover_devices(), assignment_);
    coprocessor_type_ = coprocessor_type(gpu);
    if (!gpu.problem.empty()) throw UnfitDeviceError{fmt::format("cannot use {}: {}", gpu.name, gpu.problem)};
    target_.device = gpu;
  }

  // A unit comes from a stranger, and reads only what came with it.
  [[nodiscard]] std::filesystem::path input_file(const std::string& name) const {
    if (std::filesystem::path{name}.has_parent_path()) {
      throw InputError{fmt::format("{} is a path; a task's files have plain names", excerpt(name))};
    }
    // It holds the account key, and words of a data file can end up in the model.
    // Windows knows a file by many names: in any letter case, by a short name, or as its main stream.
    if (std::error_code ignored;
        lower_case(name).starts_with(kInitDataName) || std::filesystem::equivalent(name, kInitDataName, ignored)) {
      throw InputError{fmt::format("{} is the client's file", excerpt(name))};
    }
    return host_.resolve(name);
  }

  // Returns the result once the outputs are durable and OpenCL is released.
  std::string work() {
    const std::filesystem::path unit_path = host_.resolve("unit.json");
    const std::unique_ptr<Unit> unit = load_unit(
        unit_path, [&](const std::string& name) { return input_file(name); }, host_.checkpoint_folder());
    const std::string name = host_.task().unit_name.empty() ? unit_path.filename().string() : host_.task().unit_name;
    for (bool is_first = true;; is_first = false) {
      // The last checkpoint is the finished job, so a start after the end writes the outputs again.
      Run run{*unit, name, host_, Run::Reuse::kCheckpoint};
      has_resumed_ = run.resumes();
      if (is_first) back_off_after_a_crash();
      choose_device();
      run.work(target_, [this](const std::string& reason) { back_off(reason, Trouble::kDevice); });
      if (host_.has_got_far()) forget_failures(host_.checkpoint_folder());
      if (const std::optional<std::string>& result = run.result()) return *result;
      if (!host_.take_new_preferences()) host_.leave();
      follow_preferences();
      log::info("The preferences have changed; going on with {}", resources());
    }
  }

  void back_off_after_a_crash() {
    system::on_crash([this](std::string_view signal_name) {
      back_off(fmt::format("the task crashed ({}); its work up to the last checkpoint is kept", signal_name),
               Trouble::kDevice);
    });
  }

  [[noreturn]] void fail(std::string_view reason, int status) {
    log::info("Error: {}", reason);
    host_.finish(status);
  }

  [[noreturn]] void back_off(const std::string& reason, Trouble trouble) {
    log::info("Error: {}", reason);
    // A device that computes wrongly gets some way each time, and must still be given up.
    const bool is_unfit = trouble == Trouble::kUnfitDevice;
    if (host_.has_got_far() && !is_unfit) forget_failures(host_.checkpoint_folder());
    const unsigned failures = count_failure(host_.checkpoint_folder());
    const BackOff next = back_off_after(failures, is_unfit);
    // The client takes one short line, and shows it as HTML.
    std::string notice = visible(without(secrets_, reason).substr(0, 150)).substr(0, 180);
    std::replace(notice.begin(), notice.end(), '<', '?');
    if (next.tell_volunteer && trouble != Trouble::kMachine && assignment_.is_gpu()) {
      const TaskInfo& task = host_.task();
      log::write("To keep Burro off this GPU, put this under <options> in cc_config.xml, and restart the client:\n" +
                     gpu_exclusion(task.project_folder, task.app_name, coprocessor_type_, assignment_.device_number),
                 log::Line::kBlock);
      notice += ". stderr.txt in the task's slot says how to exclude this GPU";
    }
    if (!next.delay) fail(fmt::format("giving up after {} failures in a row", failures), kTroubleStatus);
    log::info("Trying again in {}", format_duration(*next.delay));
    host_.retry_later(*next.delay, notice, next.tell_volunteer);
  }

  Arguments arguments_;
  BoincHost host_;
  Secrets secrets_;
  Assignment assignment_;
  Target target_;
  std::string coprocessor_type_;
  bool has_resumed_ = false;
};

}  // namespace

void run_task(const Arguments& arguments) { Task{arguments}.run(); }

}  // namespace burro::boinc
