// What the volunteer has chosen on the project's web page. server_templates/project_specific_prefs.inc is the form.
#pragma once

#include <optional>
#include <string_view>

#include "support/errors.h"
#include "worker/boinc/client/tags.h"

namespace burro::boinc {

struct Preferences {
  bool gentle = false;
  double gpu_percent = 100;
  std::optional<unsigned> cpu_threads;

  // A value that is out of range counts as missing. Gives nothing for a text that the client has not finished writing.
  static std::optional<Preferences> in(std::string_view init_data) {
    if (init_data.find("</app_init_data>") == std::string_view::npos) return std::nullopt;
    const std::string xml = text_of("project_preferences", init_data);
    Preferences chosen{.gentle = number_of("gentle", xml, 0) != 0};
    if (const double percent = number_of("gpu_share", xml, 0.0); percent >= 1 && percent <= 100)
      chosen.gpu_percent = percent;
    if (const unsigned threads = number_of("cpu_threads", xml, 0U); threads > 0) chosen.cpu_threads = threads;
    return chosen;
  }

  // The client rewrites init_data.xml when they change, and sends the task no message.
  static std::optional<Preferences> read() try { return in(whole_init_data()); } catch (const DiskError&) {
    return std::nullopt;
  }

  bool operator==(const Preferences&) const = default;
};

}  // namespace burro::boinc
