// The fixture of tests that load a table, and look at what is logged.
#pragma once

#include <gmock/gmock.h>

#include <optional>

#include "support/log.h"
#include "tests/workunits/data/data_folder.h"

namespace burro::test {

class CsvTest : public testing::Test {
 protected:
  CsvTest() {
    log::set_editor([this](std::string_view line, log::Line /*kind*/) -> std::optional<std::string> {
      logged += line;
      return std::nullopt;
    });
  }
  ~CsvTest() override {
    log::set_editor([](std::string_view line, log::Line /*kind*/) { return std::string{line}; });
  }

  std::string canonical_of(const std::string& text, const std::string& keys = "") {
    folder.write("x", text);
    return folder.canonical(kLabels, keys);
  }

  std::string refusal_of(const std::string& text, const std::string& keys = "") {
    folder.write("x", text);
    return folder.refusal(kLabels, keys);
  }

  DataFolder folder;
  std::string logged;
};

}  // namespace burro::test
