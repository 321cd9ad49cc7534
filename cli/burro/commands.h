// The subcommands. Each file declares one's options, and prints its answer or throws.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "cli/json_answer.h"
#include "cli/program.h"
#include "kernels/device/target.h"

namespace burro::cli {

struct SharedOptions {
  std::string device;
  bool json = false;
  bool gentle = false;
  std::optional<double> gpu_percent;
  std::optional<unsigned> threads;
  std::optional<IntegerPath> integer_path;

  // The device, with the options of add_pace_options() and add_integers_option().
  [[nodiscard]] Target target() const;
};

class OpenModel;

struct CommandLine {
  CLI::App app;
  SharedOptions shared;
  bool has_found_fault = false;  // for the exit status
  std::shared_ptr<OpenModel> model;

  // Adds a subcommand that has a --json flag, and whose help ends with `examples`.
  CLI::App& add_command(const std::string& name, const std::string& description, const std::string& examples);
  void add_device_option(
      CLI::App& command, const std::string& preset = "the best GPU, else an OpenCL CPU, else `cpu`",
      const std::string& others =
          ";\n`cpu` for Burro's own engine, as in cpu:4 for four\nthreads; or `host` for the plain C++ twin");
  // --gentle, --gpu-share and --threads
  void add_pace_options(CLI::App& command);
  void add_integers_option(CLI::App& command);
};

inline std::string without_percent_sign(std::string text) {
  if (text.ends_with('%')) text.pop_back();
  return text;
}

// For a command whose answer the kernels' details would bury.
inline void hide_details_of_log() {
  log::set_editor([](std::string_view line, log::Line kind) {
    return kind == log::Line::kDetail ? std::nullopt : std::optional{std::string{line}};
  });
}

void add_run(CommandLine& line);
void add_import(CommandLine& line);
void add_predict(CommandLine& line);
void add_generate(CommandLine& line);
void add_export(CommandLine& line);
void add_serve(CommandLine& line);
void add_show(CommandLine& line);
void add_compare(CommandLine& line);
void add_check(CommandLine& line);
void add_devices(CommandLine& line);
void add_bench(CommandLine& line);
void add_selftest(CommandLine& line);
void add_memtest(CommandLine& line);
void add_install(CommandLine& line);
void add_boinc(CommandLine& line);

// Does not return if these words, in this folder, mean a BOINC task.
void run_if_boinc_task(const CLI::App& app, std::vector<std::string> words);

}  // namespace burro::cli
