// Just enough of a BOINC project for the real client: a master page, a scheduler, downloads and uploads, on loopback.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace httplib {
class Server;
}

namespace burro::test {

class StandInProject {
 public:
  struct Task {
    std::string name;
    std::string unit;
    std::string plan_class;
    std::string command_line;
    std::string app = "burro_collatz";
    std::map<std::string, std::string> data;  // the inputs beside the unit, by their logical names
    std::vector<std::string> outputs{"result.json"};
  };

  struct Report {
    int exit_status = 0;
    std::string log;
  };

  StandInProject();
  StandInProject(const StandInProject&) = delete;
  StandInProject& operator=(const StandInProject&) = delete;
  ~StandInProject();

  [[nodiscard]] std::string url() const;
  // Of the project's folder and account file in the client.
  [[nodiscard]] std::string short_name() const;

  // It goes out with the next reply.
  void offer(Task task);
  // What the project's form has made of the volunteer's choices. It goes out with every reply.
  void set_preferences(std::string xml);

  [[nodiscard]] std::optional<Report> report_of(const std::string& task) const;
  [[nodiscard]] std::optional<std::string> upload_of(const std::string& task,
                                                     const std::string& output = "result.json") const;

 private:
  std::string schedule(const std::string& request);
  std::string take_upload(const std::string& request);

  mutable std::mutex mutex_;
  std::vector<Task> unsent_;
  std::string preferences_;
  std::map<std::string, std::string> files_;  // by name: inputs to download, and uploads
  std::map<std::string, Report> reports_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::thread listener_;
};

}  // namespace burro::test
