#include "tests/boinc/stand_in_project.h"

#include <fmt/core.h>
#include <httplib.h>

#include <ctime>
#include <pugixml.hpp>
#include <utility>

namespace burro::test {
namespace {

constexpr std::string_view kTaskXml = R"(<workunit>
<name>{0}</name><app_name>{1}</app_name><command_line>{2}</command_line>
<rsc_fpops_est>1e10</rsc_fpops_est><rsc_fpops_bound>1e17</rsc_fpops_bound>
<rsc_memory_bound>5e8</rsc_memory_bound><rsc_disk_bound>1e7</rsc_disk_bound>
{3}</workunit>
<result>
<name>{0}</name><wu_name>{0}</wu_name><report_deadline>{4}</report_deadline><plan_class>{5}</plan_class>
{6}</result>
)";

std::string physical_name(const std::string& task, const std::string& logical_name) {
  return task + "_" + logical_name;
}

std::string task_xml(const StandInProject::Task& task, const std::string& url) {
  constexpr int kWeek = 7 * 24 * 3600;
  std::string files;
  const auto declare = [&](const std::string& logical_name, const std::string& facts) {
    const std::string name = physical_name(task.name, logical_name);
    files += fmt::format("<file_info>\n<name>{}</name>{}\n</file_info>\n", name, facts);
    return fmt::format("<file_ref><file_name>{}</file_name><open_name>{}</open_name></file_ref>\n", name, logical_name);
  };
  std::string inputs;
  for (const auto& [name, bytes] : task.data) {
    inputs += declare(name, fmt::format("<url>{}download/{}</url><nbytes>{}</nbytes>", url,
                                        physical_name(task.name, name), bytes.size()));
  }
  std::string outputs;
  for (const std::string& name : task.outputs) {
    outputs += declare(name, fmt::format("<max_nbytes>1e7</max_nbytes><upload_url>{}upload</upload_url>", url));
  }
  return files + fmt::format(kTaskXml, task.name, task.app, task.command_line, inputs, std::time(nullptr) + kWeek,
                             task.plan_class, outputs);
}

// The client labels its XML as a form, which the library would try to decode.
httplib::Server::HandlerWithContentReader on_raw_body(std::function<std::string(const std::string&)> answer) {
  return [answer = std::move(answer)](const httplib::Request& /*request*/, httplib::Response& response,
                                      const httplib::ContentReader& read) {
    std::string body;
    read([&](const char* data, std::size_t length) {
      body.append(data, length);
      return true;
    });
    response.set_content(answer(body), "text/xml");
  };
}

template <typename Value>
std::optional<Value> look_up(const std::map<std::string, Value>& values, const std::string& name) {
  return values.contains(name) ? std::optional{values.at(name)} : std::nullopt;
}

}  // namespace

StandInProject::StandInProject()
    : server_{std::make_unique<httplib::Server>()}, port_{server_->bind_to_any_port("127.0.0.1")} {
  server_->Get("/", [this](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content(fmt::format("<scheduler>{}scheduler</scheduler>\n", url()), "text/html");
  });
  server_->Get("/download/(.*)", [this](const httplib::Request& request, httplib::Response& response) {
    const std::lock_guard lock{mutex_};
    response.set_content(files_.at(request.matches[1]), "application/octet-stream");
  });
  server_->Post("/scheduler", on_raw_body([this](const std::string& body) { return schedule(body); }));
  server_->Post("/upload", on_raw_body([this](const std::string& body) { return take_upload(body); }));
  server_->set_keep_alive_max_count(1);  // an idle connection would hold up stop()
  listener_ = std::thread{[this] { server_->listen_after_bind(); }};
  while (!server_->is_running()) std::this_thread::yield();
}

StandInProject::~StandInProject() {
  server_->stop();
  listener_.join();
}

std::string StandInProject::url() const { return fmt::format("http://127.0.0.1:{}/", port_); }

std::string StandInProject::short_name() const { return fmt::format("127.0.0.1_{}", port_); }

void StandInProject::offer(Task task) {
  const std::lock_guard lock{mutex_};
  task.data["unit.json"] = task.unit;
  for (const auto& [name, bytes] : task.data) files_[physical_name(task.name, name)] = bytes;
  unsent_.push_back(std::move(task));
}

std::optional<StandInProject::Report> StandInProject::report_of(const std::string& task) const {
  const std::lock_guard lock{mutex_};
  return look_up(reports_, task);
}

std::optional<std::string> StandInProject::upload_of(const std::string& task, const std::string& output) const {
  const std::lock_guard lock{mutex_};
  return look_up(files_, physical_name(task, output));
}

void StandInProject::set_preferences(std::string xml) {
  const std::lock_guard lock{mutex_};
  preferences_ = std::move(xml);
}

std::string StandInProject::schedule(const std::string& request) {
  const std::lock_guard lock{mutex_};
  std::string reply = "<scheduler_reply>\n<project_name>Stand-in</project_name>\n";
  reply += fmt::format("<project_preferences>\n<project_specific>\n{}\n</project_specific>\n</project_preferences>\n",
                       preferences_);
  pugi::xml_document document;
  document.load_string(request.c_str());
  for (const pugi::xml_node result : document.child("scheduler_request").children("result")) {
    const std::string name = result.child_value("name");
    Report& report = reports_[name] = {.exit_status = result.child("exit_status").text().as_int()};
    for (const pugi::xml_node part : result.child("stderr_out")) report.log += part.value();
    reply += fmt::format("<result_ack><name>{}</name></result_ack>\n", name);
  }
  for (const Task& task : std::exchange(unsent_, {})) reply += task_xml(task, url());
  return reply + "</scheduler_reply>\n";
}

std::string StandInProject::take_upload(const std::string& request) {
  constexpr std::string_view kDataTag = "<data>\n";
  // Without data it only asks how much of the file is here.
  if (const std::size_t data = request.find(kDataTag); data != std::string::npos) {
    const std::size_t name = request.find("<name>") + std::string_view{"<name>"}.size();
    const std::lock_guard lock{mutex_};
    files_[request.substr(name, request.find("</name>") - name)] = request.substr(data + kDataTag.size());
  }
  return "<data_server_reply>\n<status>0</status>\n<file_size>0</file_size>\n</data_server_reply>\n";
}

}  // namespace burro::test
