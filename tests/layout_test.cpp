// The table of folders in docs/architecture.md says which folder may include which. This holds the code to it.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <regex>
#include <set>

#include "tests/harness/paths.h"

namespace burro::test {
namespace {

using Folders = std::set<std::string>;
using LineVisitor = std::function<void(const std::filesystem::path& file, const std::string& line)>;

// For each folder: itself, those that its row names, and all that they may use.
std::map<std::string, Folders> usable_folders() {
  const std::regex row{R"(\| `([a-z_/]+)/` \|[^|]*\|([^|]*)\|)"};
  const std::regex name{"`([a-z_/]+)`"};
  std::map<std::string, Folders> usable;
  std::ifstream document{source_file("docs/architecture.md")};
  for (std::string line; std::getline(document, line);) {
    std::smatch cells;
    if (!std::regex_match(line, cells, row)) continue;
    Folders folders{cells[1]};
    for (std::sregex_iterator used{cells[2].first, cells[2].second, name}; used != std::sregex_iterator{}; ++used) {
      // A row names only rows above it, so no two folders can use each other.
      const auto above = usable.find(used->str(1));
      EXPECT_NE(above, usable.end()) << cells[1] << " names " << used->str(1) << ", which is not above it";
      if (above != usable.end()) folders.insert(above->second.begin(), above->second.end());
    }
    usable[cells[1]] = folders;
  }
  return usable;
}

void for_each_line_of_the_product(const LineVisitor& visit) {
  const std::filesystem::path root = source_file(".");
  for (const char* top : {"support", "checkpoint", "kernels", "nn", "workunits", "worker", "tools", "server", "cli"}) {
    for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator{root / top}) {
      if (path.extension() != ".h" && path.extension() != ".cpp" && path.extension() != ".cl") continue;
      std::ifstream source{path};
      for (std::string line; std::getline(source, line);) visit(path.lexically_relative(root), line);
    }
  }
}

TEST(Layout, AFolderIncludesOnlyThoseThatItsRowAllows) {
  const std::map<std::string, Folders> usable = usable_folders();
  Folders found;
  for_each_line_of_the_product([&](const std::filesystem::path& file, const std::string& line) {
    constexpr std::string_view kInclude = "#include \"";
    const std::string folder = file.parent_path();
    found.insert(folder);
    if (!usable.contains(folder) || !line.starts_with(kInclude) || line.find('/') == std::string::npos) return;
    EXPECT_THAT(usable.at(folder), testing::Contains(std::filesystem::path{line.substr(kInclude.size())}.parent_path()))
        << file << ": " << line;
  });
  Folders listed;
  for (const auto& entry : usable) listed.insert(entry.first);
  EXPECT_THAT(listed, testing::ContainerEq(found));
}

TEST(Layout, OnlyItsBackEndSeesOpenCl) {
  const std::regex use{R"(<CL/|\b(open)?cl::|\bcl_(u?int|u?long|mem|\w+_id)\b|\bcl[A-Z]\w+\(|\bCL_[A-Z])"};
  for_each_line_of_the_product([&](const std::filesystem::path& file, const std::string& line) {
    if (file.parent_path() == "kernels/opencl" || file == "kernels/back_ends.cpp") return;
    const bool may_use = line.find("cl") != std::string::npos || line.find("CL") != std::string::npos;  // is quicker
    EXPECT_FALSE(may_use && std::regex_search(line, use)) << file << ": " << line;
  });
}

TEST(Layout, OnlyHostsAndCommandsEndTheProcessOrEditTheLog) {
  const std::regex call{R"(^[^"]*\b(_Exit|exit|quick_exit|abort|exit_now|exit_with_signal|set_editor)\()"};
  const Folders allowed{"support", "worker/terminal", "worker/boinc",     "worker/boinc/client",
                        "cli",     "cli/burro",       "cli/burro_project"};
  for_each_line_of_the_product([&](const std::filesystem::path& file, const std::string& line) {
    const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
    if (allowed.contains(file.parent_path()) || !(has("xit") || has("abort") || has("editor"))) return;  // is quicker
    EXPECT_FALSE(std::regex_search(line, call)) << file << ": " << line;
  });
}

}  // namespace
}  // namespace burro::test
