// One run of a unit in its folder: from what earlier runs left there, to the result or the next checkpoint.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "checkpoint/store.h"
#include "support/system.h"
#include "worker/host.h"
#include "worker/kind.h"

namespace burro {

class Run {
 public:
  // Locks the folder. With `fresh`, what is in it will be overwritten; without, another unit's files are refused.
  Run(const Unit& unit, std::string unit_name, Host& host, bool fresh);

  // The bytes of result.json, if it was there or has been written.
  [[nodiscard]] const std::optional<std::string>& result() const { return result_; }

  // Works until the result is written or the host says quit. The device stays open until the Run is destroyed.
  void work(const Target& target);

 private:
  void read_earlier_result();
  void begin(const Target& target);

  const Unit& unit_;
  std::string unit_name_;
  Host& host_;
  bool fresh_;
  system::FolderLock lock_;
  checkpoint::Store checkpoints_;
  std::optional<std::string> saved_state_;
  std::optional<std::string> result_;
  std::unique_ptr<Job> job_;
};

}  // namespace burro
