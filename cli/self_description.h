// A manual page and bash's completion, made from a program's own options so that they cannot fall behind.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

namespace burro::cli {

inline std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* /*command*/) { return true; });
}

inline std::string as_roff(std::string text) {
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"^", "\\(ha"}, {"\n.", "\n\\&."}}) {
    boost::replace_all(text, plain, escaped);
  }
  return text;
}

inline std::string manual_page(const CLI::App& app) {
  const std::string summary = app.get_description().substr(0, app.get_description().find('\n'));
  std::string page =
      fmt::format(".TH {0} 1\n.SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n.B {0}\n.I command\n[options]\n.SH COMMANDS\n",
                  as_roff(app.get_name()), as_roff(summary));
  for (const CLI::App* command : commands_of(app)) {
    page += fmt::format(".SS {}\n{}.\n", as_roff(command->get_name()), as_roff(command->get_description()));
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr() || option->get_description().empty()) continue;
      const bool has_value = option->nonpositional() && option->get_items_expected_max() > 0;
      page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", as_roff(option->get_name()),
                          has_value ? as_roff(option->get_type_name()) : "", as_roff(option->get_description()));
    }
    page += fmt::format(".PP\n.nf\n{}\n.fi\n", as_roff(command->get_footer()));
  }
  return page + R"(.SH EXIT STATUS
0 when done; 1 if a check, a test or a comparison found a fault; 2 for bad input; 3 for trouble with a device or a disk;
128 plus the number of a signal that stopped it.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is not empty, warnings and errors have no colour.
.TP
.B XDG_CACHE_HOME
Compiled kernels are kept in its folder burro, which may be deleted at any time.
.SH SEE ALSO
The manual, in share/doc/burro/docs below the prefix of the installation.
)";
}

inline std::string bash_completion(const CLI::App& app) {
  std::string commands = "--help --version";
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    commands += " " + command->get_name();
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options())
      flags.insert(flags.end(), option->get_lnames().begin(), option->get_lnames().end());
    cases += fmt::format("      {}) words='--{}' ;;\n", command->get_name(), fmt::join(flags, " --"));
  }
  return fmt::format(R"sh(_{0}() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{1}'
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --device ]]; then
    words='host nvidia amd intel pocl'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{2}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _{0} {0}
)sh",
                     app.get_name(), commands, cases);
}

// Adds the hidden flags with which the build generates the manual page and the completion script.
inline void add_self_description(CLI::App& app) {
  for (const auto& [flag, describe] :
       {std::pair{"--print-manual", &manual_page}, {"--print-completion", &bash_completion}}) {
    app.add_flag_callback(flag,
                          [&app, text_of = describe] {
                            fmt::print("{}", text_of(app));
                            throw CLI::Success{};
                          })
        ->group("");
  }
}

}  // namespace burro::cli
