#include "worker/install/app_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <pugixml.hpp>
#include <sstream>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "worker/hosts/boinc_host.h"
#include "worker/install/payload.h"

namespace burro::install {
namespace {

using Node = pugi::xml_node;
using Fields = std::vector<std::pair<const char*, std::string>>;

// The client discards the tasks of a version that disappears, so this stays the same through upgrades.
constexpr const char* kVersionNumber = "100";
constexpr const char* kCoresPerGpuTask = "0.1";

class XmlFile {
 public:
  explicit XmlFile(const std::filesystem::path& path) {
    constexpr std::uint64_t kLargest = 1 << 20;
    const auto refuse = [&](std::string_view cause) {
      throw InputError{fmt::format("{}: {}. Mend or remove it; nothing was changed", path.string(), cause)};
    };
    const std::string text = file_exists(path) ? read_file(path, kLargest) : "";
    const pugi::xml_parse_result parsed = document_.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_comments | pugi::parse_fragment);
    if (parsed.status != pugi::status_ok) {
      const auto line = 1 + std::count(text.begin(), text.begin() + std::min(parsed.offset, std::ssize(text)), '\n');
      refuse(fmt::format("not valid XML near line {} ({})", line, lower_case(parsed.description())));
    }
    if (DepthCheck check; !document_.traverse(check)) refuse(fmt::format("nested more than {} deep", kDeepest));
    const std::string root_name = path.stem().string();
    const auto is_not_a_comment = [](Node node) { return node.type() != pugi::node_comment; };
    if (document_.find_child(is_not_a_comment).empty()) document_.append_child(root_name.c_str());
    root_ = document_.child(root_name.c_str());
    if (root_.empty()) refuse(fmt::format("it has no <{}> element", root_name));
  }

  [[nodiscard]] Node root() const { return root_; }

  [[nodiscard]] std::string text() const {
    std::ostringstream stream;
    document_.save(stream, "  ", pugi::format_indent | pugi::format_no_declaration);
    return stream.str();
  }

 private:
  static constexpr int kDeepest = 32;

  struct DepthCheck : pugi::xml_tree_walker {
    bool for_each(Node& /*node*/) override { return depth() < kDeepest; }
  };

  pugi::xml_document document_;
  Node root_;
};

Node find(Node parent, const char* tag, const Fields& fields) {
  return parent.find_child([&](Node node) {
    return std::string_view{node.name()} == tag && std::all_of(fields.begin(), fields.end(), [&](const auto& field) {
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

// The CPU is the empty type.
std::vector<std::string> cpu_and(std::vector<std::string> coprocessor_types) {
  coprocessor_types.insert(coprocessor_types.begin(), "");
  return coprocessor_types;
}

void declare_version(Node root, const App& app, const std::string& type) {
  const Fields identity{{"app_name", app.name}, {"plan_class", plan_class(type)}};
  const Fields program{{"file_name", std::string{kProgramName}}};
  Node version = find(root, "app_version", identity);
  if (version.empty()) {
    version = add(root, "app_version", identity);
    fill(version, {{"version_num", kVersionNumber}, {"avg_ncpus", type.empty() ? "1" : kCoresPerGpuTask}});
    if (!type.empty()) add(version, "coproc", {{"type", type}, {"count", "1"}});
  }
  if (version.child("api_version").empty()) version.append_child("api_version");
  version.child("api_version").text() = BoincHost::api_version().c_str();
  if (!find(version, "file_ref", program).empty()) return;
  // The entry may be for a Burro that was set up by hand, under another name.
  version.remove_child(version.find_child([](Node file) { return !file.child("main_program").empty(); }));
  add(version, "file_ref", program).append_child("main_program");
}

}  // namespace

std::string plan_class(const std::string& coprocessor_type) {
  if (coprocessor_type.empty()) return "";
  constexpr std::size_t kLongest = 63;  // that the client keeps
  std::string name = "opencl_" + lower_case(coprocessor_type);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.substr(0, kLongest);
}

std::string app_info_with(const Offer& offer, const std::filesystem::path& folder) {
  const XmlFile file{folder / kAppInfoName};
  Node root = file.root();
  // The client reads from the top, and must know a file or an app before a version names it.
  const Fields program{{"name", std::string{kProgramName}}};
  if (find(root, "file_info", program).empty() && find(root, "file", program).empty()) {
    fill(root.prepend_child("file_info"), program).append_child("executable");
  }
  for (const App& app : offer.apps) {
    if (find(root, "app", {{"name", app.name}}).empty()) {
      fill(root.prepend_child("app"), {{"name", app.name}, {"user_friendly_name", app.title}});
    }
    for (const std::string& type : cpu_and(offer.coprocessor_types)) declare_version(root, app, type);
  }
  return file.text();
}

std::string app_config_with(const Offer& offer, const std::filesystem::path& folder) {
  const XmlFile file{folder / kAppConfigName};
  const Node root = file.root();
  for (const App& app : offer.apps) {
    if (find(root, "app", {{"name", app.name}}).empty()) {
      comment(root, app.title + ". After a change, choose Options, Read config files, or restart the client.");
      Node settings = add(root, "app", {{"name", app.name}});
      comment(settings, "The most tasks to run at once; 0 means no limit.");
      fill(settings, {{"max_concurrent", "0"}, {"fraction_done_exact", "1"}});
      comment(settings, "Tasks per GPU: a gpu_usage of 1 runs one, and 0.5 runs two. One keeps a GPU busy.");
      add(settings, "gpu_versions", {{"gpu_usage", "1"}, {"cpu_usage", kCoresPerGpuTask}});
    }
    for (const std::string& type : cpu_and(offer.coprocessor_types)) {
      const Fields identity{{"app_name", app.name}, {"plan_class", plan_class(type)}};
      if (!find(root, "app_version", identity).empty()) continue;
      Node version = add(root, "app_version", identity);
      if (type.empty()) comment(version, "CPU tasks. Add <avg_ncpus>4</avg_ncpus> to give each of them four cores.");
      comment(version,
              "Gentle mode keeps the desktop smooth, at a third of the speed. For it, make the next line "
              "<cmdline>gentle</cmdline>");
      version.append_child("cmdline");
    }
  }
  return file.text();
}

}  // namespace burro::install
