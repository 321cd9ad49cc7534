// What the command lines of our programs share: checks of options, and the way from an error to an exit status.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <iostream>
#include <optional>
#include <sstream>

#include "cli/self_description.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/subnormals.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::cli {

// Adds a required positional argument.
template <typename Value>
void add_operand(CLI::App& command, const std::string& name, Value& value, const std::string& description) {
  command.add_option(name, value, description)->type_name("")->required();
}

// Adds an option whose value the help calls `placeholder`.
template <typename Value>
CLI::Option* add_option(CLI::App& command, const std::string& name, const std::string& placeholder, Value& value,
                        const std::string& description) {
  return command.add_option(name, value, description)->type_name(placeholder);
}

// `what` completes "'x' is not ...".
inline CLI::Validator least_zero_check(const std::string& what) {
  return {[what](const std::string& text) {
            double number = 0;
            return CLI::detail::lexical_cast(text, number) && number >= 0 ? "" : "'" + text + "' is not " + what;
          },
          ""};
}

// CLI11 itself would read "010" as 8, and let a number wrap round.
inline CLI::Validator decimal_up_to(std::uint64_t most) {
  return {[most](std::string& text) -> std::string {
            std::uint64_t number = 0;
            const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
            if (error != std::errc{} || end != text.data() + text.size() || number > most)
              return "'" + text + "' is not a whole number from 0 to " + std::to_string(most);
            text = std::to_string(number);
            return "";
          },
          ""};
}

inline CLI::Validator seconds_check() { return least_zero_check("a number of seconds, such as 60 or 0.5"); }

// Turns a size into its bytes. CLI11's own AsSizeValue takes "-1", but not "1.5G".
inline CLI::Validator size_in_bytes() {
  return {[](std::string& text) -> std::string {
            constexpr double kLargest = 0x1p63;
            char* end = nullptr;
            double bytes = std::strtod(text.c_str(), &end);
            const std::string unit = lower_case(trimmed(end));
            bool is_known = unit.empty() || unit == "b";
            for (int bits = 10; const std::string prefix : {"k", "m", "g", "t"}) {
              if (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") {
                bytes = std::ldexp(bytes, bits);
                is_known = true;
              }
              bits += 10;
            }
            if (!(is_known && bytes >= 1 && bytes <= kLargest))
              return "'" + text + "' is not a size, such as 512M or 1.5G";
            text = std::to_string(static_cast<std::uint64_t>(bytes));
            return "";
          },
          ""};
}

// Parses the arguments and calls the subcommand. Returns an exit status only if no subcommand ran.
inline std::optional<int> parse_and_call(CLI::App& app, int argc, char** argv) {
  add_self_description(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;
    const int status = app.exit(error, std::cout, complaint);
    std::cerr << visible(complaint.str(), Newlines::kKeep);
    return status == 0 ? 0 : kBadInputStatus;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInputStatus;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw DiskError{"write", "the answer to stdout", std::generic_category().message(errno)};
  }
  return std::nullopt;
}

inline int status_for(const std::exception& error) {
  const bool is_about_input =
      dynamic_cast<const InputError*>(&error) != nullptr || dynamic_cast<const UnavailableError*>(&error) != nullptr;
  return is_about_input ? kBadInputStatus : kTroubleStatus;
}

inline int status_of(std::string_view program, const std::function<int()>& work) {
  system::prepare_streams();
  flush_subnormals();
  try {
    return work();
  } catch (const std::exception& error) {
    std::cout.flush();
    log::show_status("");
    const bool is_out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::cerr << log::highlighted(std::string{program} + ":", log::Colour::kRed) << ' '
              << (is_out_of_memory ? "out of memory; close other programs" : visible(error.what())) << '\n';
    return status_for(error);
  }
}

}  // namespace burro::cli
