// What users expect of any program: help, a manual page, completion, schemas, and documents whose commands work.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "support/files.h"
#include "tests/harness/paths.h"
#include "tests/server/project_fixture.h"
#include "workunits/unit_file.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Words matches_in(const std::string& text, const std::string& pattern) {
  const std::regex expression{pattern};
  return {std::sregex_token_iterator{text.begin(), text.end(), expression, 1}, std::sregex_token_iterator{}};
}

// The lines of every fenced block of this language in a document.
Words lines_of_blocks(const std::filesystem::path& document, const std::string& language) {
  std::istringstream text{read_file(document, kMaxUnitBytes)};
  Words lines;
  bool is_inside = false;
  for (std::string line; std::getline(text >> std::ws, line);) {
    if (is_inside && line != "```") lines.push_back(line);
    if (line.starts_with("```")) is_inside = line == "```" + language;
  }
  return lines;
}

std::vector<std::filesystem::path> files_in(const std::string& folder, const std::string& ending) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{source_file(folder)}) {
    if (file.extension() == ending) files.push_back(file);
  }
  return files;
}

class Conventions : public ProjectTest {
 protected:
  [[nodiscard]] Outcome shell(const std::string& script) const {
    const std::string path = fmt::format("PATH={}:{}", built_file("burro").parent_path().string(), std::getenv("PATH"));
    return run_to_end({.words = {"bash", "-euo", "pipefail", "-c", script},
                       .folder = folder_.path(),
                       .environment = {path, "TERM=xterm"}});
  }

  [[nodiscard]] Outcome validate(const std::string& schema, const Json& instance) const {
    folder_.write("instance.json", instance.dump());
    return run_to_end({.words = {"/usr/bin/jsonschema", "--base-uri", "file://" + source_file("schemas/").string(),
                                 "-i", folder_ / "instance.json", source_file("schemas/" + schema + ".schema.json")}});
  }
};

TEST_F(Conventions, EveryCommandHasAnExampleAndIsInTheManualAndTheCompletion) {
  for (const std::string program : {"burro", "burro-project"}) {
    const Outcome manual =
        shell(fmt::format("man --warnings -l '{}'", built_file("../share/man/man1/" + program + ".1").string()));
    EXPECT_THAT(manual, exits(0));
    EXPECT_EQ(manual.err, "");
    const auto completions = [&](const std::string& words, int position) {
      return shell(fmt::format("source '{}'; COMP_WORDS=({}); COMP_CWORD={}; _{}; echo ${{COMPREPLY[*]}}",
                               built_file("../share/bash-completion/completions/" + program).string(), words, position,
                               program))
          .out;
    };
    const Words commands = matches_in(shell(program + " --help").out, "\n  ([a-z]+)  ");
    ASSERT_GT(commands.size(), 10U);
    for (const std::string& command : commands) {
      const std::string help = shell(fmt::format("{} {} --help", program, command)).out;
      if (command != "boinc") {
        EXPECT_THAT(help, HasSubstr("Example"));
      }
      EXPECT_THAT(manual.out, HasSubstr("\n   " + command + "\n"));
      EXPECT_THAT(completions(program + " " + command.substr(0, 2), 1), HasSubstr(command));
    }
    EXPECT_EQ(completions(program + (program == "burro" ? " run --ou" : " report --ou"), 2), "--out\n");
  }
}

TEST_F(Conventions, OnlyATerminalGetsColourAndOnlyWithoutNoColor) {
  const auto on_a_terminal = [&](const std::string& setting) {
    return shell(fmt::format("script -qc 'stty cols 80; NO_COLOR={} burro run missing.json' /dev/null </dev/null",
                             setting))
        .out;
  };
  EXPECT_THAT(on_a_terminal(""), HasSubstr("\x1b[31mburro:"));
  EXPECT_THAT(on_a_terminal("1"), AllOf(HasSubstr("burro: missing.json"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(shell("burro run missing.json").err, Not(HasSubstr("\x1b")));
}

TEST_F(Conventions, TheSchemasAcceptEveryExampleAndRefuseASlip) {
  for (const auto& [schema, folder] :
       {std::pair{"unit", "workunits/examples"}, {"campaign", "server_templates/examples"}}) {
    Json example;
    for (const std::filesystem::path& file : files_in(folder, ".json")) {
      example =
          Json::parse(read_file(file, kMaxUnitBytes), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
      EXPECT_THAT(validate(schema, example), exits(0)) << file;
    }
    example["epoks"] = 1;
    EXPECT_THAT(validate(schema, example), exits(1, "epoks"));
  }
}

TEST_F(Conventions, TheSchemasHaveJustTheKeysThatTheProgramsKnow) {
  const auto expect_keys = [&](const std::string& schema, const std::string& definition, const std::string& command,
                               const Json& file) {
    folder_.write("file.json", file.dump());
    const Words known = matches_in(shell(command + " file.json").err, "(?:are|,) ([a-z_]+)");
    const Json definitions =
        Json::parse(read_file(source_file("schemas/" + schema + ".schema.json"), kMaxUnitBytes)).at("definitions");
    Words listed;
    for (const auto& item : definitions.at(definition).at("properties").items()) listed.push_back(item.key());
    std::erase(listed, "$schema");
    EXPECT_THAT(listed, testing::UnorderedElementsAreArray(known)) << definition;
  };
  const std::string stranger = "zzzzzzzzzz";
  expect_keys("unit", "train", "burro run", {{"$schema", "any"}, {"kind", "train"}, {stranger, 1}});
  // The goal `verify` has all keys of the others.
  expect_keys("unit", "collatz", "burro run", {{"kind", "collatz"}, {"goal", "verify"}, {stranger, 1}});
  for (const char* kind : {"range", "sweep", "rounds"})
    expect_keys("campaign", kind, "burro-project add", {{"kind", kind}, {stranger, 1}});
  expect_keys("unit", "data", "burro run", {{"kind", "train"}, {"net", "1n"}, {"data", {{stranger, 1}}}});
}

// A block marked `sh` is run as it stands. One marked `console` takes long, or needs files or a server of the reader's
// own.
TEST_F(Conventions, TheCommandsThatTheDocumentsShowWork) {
  std::vector<std::filesystem::path> documents = files_in("docs", ".md");
  documents.push_back(source_file("README.md"));
  for (const char* name : {"workunits", "server_templates"})
    create_directory_symlink(source_file(name), folder_ / name);
  int commands = 0;
  for (const std::filesystem::path& document : documents) {
    for (const std::string& line : lines_of_blocks(document, "sh")) {
      if (!line.starts_with("burro") && !line.starts_with("cp workunits/")) continue;
      EXPECT_THAT(shell(line), exits(0)) << document << ": " << line;
      ++commands;
    }
    for (const std::string& line : lines_of_blocks(document, "console")) {
      for (const std::string& command : matches_in(line, "^\\$ (?:sudo )?(burro[-a-z]* [a-z]+)")) {
        const std::string help = shell(command + " --help").out;
        EXPECT_THAT(help, HasSubstr("Usage: " + command)) << document << ": " << line;
        for (const std::string& flag : matches_in(line, " (--[-a-z]+)")) EXPECT_THAT(help, HasSubstr(flag)) << document;
      }
    }
  }
  EXPECT_GE(commands, 10);
}

}  // namespace
}  // namespace burro::test
