#include "worker/boinc/install/app_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "worker/boinc/client/client.h"
#include "worker/boinc/install/xml_file.h"
#include "worker/run/kind.h"

namespace burro::install {
namespace {

using Node = pugi::xml_node;
using Fields = std::vector<std::pair<const char*, std::string>>;

// The client discards the tasks of a version that disappears, so this stays the same through upgrades.
constexpr const char* kVersionNumber = "100";
constexpr const char* kCoresPerGpuTask = "0.1";

Node find(Node parent, const char* tag, const Fields& fields) {
  return parent.find_child([&](Node node) {
    return std::string_view{node.name()} == tag && std::ranges::all_of(fields, [&](const auto& field) {
             return trimmed(node.child_value(field.first)) == field.second;
           });
  });
}

// Fields with an empty value are left out.
Node fill(Node node, const Fields& fields) {
  for (const auto& [name, value] : fields) {
    if (!value.empty()) node.append_child(name).text() = value.c_str();
  }
  return node;
}

Node add(Node parent, const char* tag, const Fields& fields) { return fill(parent.append_child(tag), fields); }

void comment(Node parent, std::string_view text) {
  parent.append_child(pugi::node_comment).set_value(fmt::format(" {} ", text).c_str());
}

void set_api_version(Node version) {
  if (version.child("api_version").empty()) version.append_child("api_version");
  version.child("api_version").text() = boinc::api_version().c_str();
}

void declare_version(Node root, const App& app, const std::string& type) {
  const Fields identity{{"app_name", app.name}, {"plan_class", plan_class(type)}};
  const Fields program{{"file_name", program_name()}};
  Node version = find(root, "app_version", identity);
  if (version.empty()) {
    version = add(root, "app_version", identity);
    fill(version, {{"version_num", kVersionNumber}, {"avg_ncpus", type.empty() ? "1" : kCoresPerGpuTask}});
    if (!type.empty()) add(version, "coproc", {{"type", type}, {"count", "1"}});
  }
  set_api_version(version);
  if (!find(version, "file_ref", program).empty()) return;
  // The entry may be for a Burro that was set up by hand, under another name.
  version.remove_child(version.find_child([](Node file) { return !file.child("main_program").empty(); }));
  add(version, "file_ref", program).append_child("main_program");
}

// The client reads from the top, and must know a file or an app before a version names it.
void declare_program(Node root) {
  const Fields program{{"name", program_name()}};
  Node file = find(root, "file_info", program);
  if (file.empty()) file = find(root, "file", program);
  if (file.empty()) file = fill(root.prepend_child("file_info"), program);
  if (file.child("executable").empty()) file.append_child("executable");
}

void declare_name(Node root, const App& app) {
  if (!find(root, "app", {{"name", app.name}}).empty()) return;
  fill(root.prepend_child("app"), {{"name", app.name}, {"user_friendly_name", app.title}});
}

void declare_app(Node root, const App& app, const std::vector<std::string>& coprocessor_types) {
  declare_name(root, app);
  // Where there are versions and none for the CPU, the volunteer has removed it.
  const bool is_new = find(root, "app_version", {{"app_name", app.name}}).empty();
  if (is_new || !find(root, "app_version", {{"app_name", app.name}, {"plan_class", ""}}).empty()) {
    declare_version(root, app, "");
  }
  for (const std::string& type : coprocessor_types) declare_version(root, app, type);
}

// These settings override those of the versions, so they begin as a copy.
void add_app_settings(Node root, const App& app, Node gpu_version) {
  if (!find(root, "app", {{"name", app.name}}).empty()) return;
  comment(root, app.title + ". Restart the client after a change.");
  const Node settings = add(root, "app", {{"name", app.name}});
  comment(settings, "The most tasks to run at once; 0 means no limit.");
  fill(settings, {{"max_concurrent", "0"}, {"fraction_done_exact", "1"}});
  comment(settings, "Tasks per GPU: a gpu_usage of 1 runs one, and 0.5 runs two. One keeps a GPU busy.");
  add(settings, "gpu_versions",
      {{"gpu_usage", gpu_version.child("coproc").child("count").text().as_string("1")},
       {"cpu_usage", gpu_version.child("avg_ncpus").text().as_string(kCoresPerGpuTask)}});
}

void add_version_settings(Node root, const App& app, Node version) {
  const Fields identity{{"app_name", app.name}, {"plan_class", trimmed(version.child_value("plan_class"))}};
  if (!find(root, "app_version", identity).empty()) return;
  Node settings = add(root, "app_version", identity);
  if (version.child("coproc").empty()) {
    comment(settings, "CPU tasks. Add <avg_ncpus>4</avg_ncpus> to give each of them four cores.");
  }
  comment(settings, "Gentle mode keeps the desktop smooth, at a third of the speed: <cmdline>gentle</cmdline>");
  settings.append_child("cmdline");
}

void add_settings(Node config, const App& app, Node info) {
  std::vector<Node> versions;
  Node gpu_version;
  for (const Node version : info.children("app_version")) {
    if (trimmed(version.child_value("app_name")) != app.name) continue;
    versions.push_back(version);
    if (gpu_version.empty() && !version.child("coproc").empty()) gpu_version = version;
  }
  add_app_settings(config, app, gpu_version);
  for (const Node version : versions) add_version_settings(config, app, version);
}

// Copies an element, with another app's name in `key`, unless there is one with that name and its plan class.
void copy_for_app(Node original, const char* key, const std::string& name) {
  const Fields identity{{key, name}, {"plan_class", trimmed(original.child_value("plan_class"))}};
  if (original.empty() || !find(original.parent(), original.name(), identity).empty()) return;
  original.parent().append_copy(original).child(key).text() = name.c_str();
}

// The apps for one kind of device begin with the versions and settings that the volunteer has for any device.
void declare_apps_for_one_device(Node info, Node config, const App& app) {
  for (const pugi::xpath_node& found : info.select_nodes("app_version")) {
    const Node version = found.node();
    if (trimmed(version.child_value("app_name")) != app.name) continue;
    const std::string name = app.name + std::string{version.child("coproc").empty() ? kCpusOnly : kGpusOnly};
    const std::string plan = trimmed(version.child_value("plan_class"));
    declare_name(info, {name, app.title});
    copy_for_app(version, "app_name", name);
    set_api_version(find(info, "app_version", {{"app_name", name}, {"plan_class", plan}}));
    copy_for_app(find(config, "app", {{"name", app.name}}), "name", name);
    copy_for_app(find(config, "app_version", {{"app_name", app.name}, {"plan_class", plan}}), "app_name", name);
  }
}

}  // namespace

std::string plan_class(const std::string& coprocessor_type) {
  if (coprocessor_type.empty()) return "";
  constexpr std::size_t kLongest = 63;  // that the client keeps
  std::string name = "opencl_" + lower_case(coprocessor_type);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.substr(0, kLongest);
}

std::vector<File> app_files_with(const Offer& offer) {
  const XmlFile info{"app_info.xml"};
  const XmlFile config{"app_config.xml"};
  declare_program(info.root());
  for (const App& app : offer.apps) {
    declare_app(info.root(), app, offer.coprocessor_types);
    add_settings(config.root(), app, info.root());
    declare_apps_for_one_device(info.root(), config.root(), app);
  }
  return {{info.path(), info.text()}, {config.path(), config.text()}};
}

}  // namespace burro::install
