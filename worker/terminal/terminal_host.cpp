#include "worker/terminal/terminal_host.h"

#include "support/errors.h"
#include "support/log.h"
#include "support/system.h"

namespace burro {

TerminalHost::TerminalHost(std::filesystem::path folder, Seconds checkpoint_interval, Seconds line_interval)
    : folder_{std::move(folder)}, checkpoint_interval_{checkpoint_interval}, line_interval_{line_interval} {
  system::on_stop_signal([signals = signals_](int number) {
    signals->received = number;
    // Before the run loop there is nothing to save, and a driver may be compiling for seconds.
    if (!signals->has_work_to_save) system::exit_with_signal(number);
  });
}

Host::Order TerminalHost::order() { return signals_->received != 0 ? Order::kQuit : Order::kGoOn; }

void TerminalHost::report(const Progress& progress) {
  constexpr Seconds kBarInterval{0.2};
  if (!signals_->has_work_to_save.exchange(true)) since_shown_.restart();
  line_.update(progress, since_start_.elapsed());
  if (since_shown_.elapsed() < kBarInterval) return;
  if (const std::optional<int> columns = system::terminal_columns()) {
    log::show_status(line_.with_bar(*columns));
    since_shown_.restart();
  } else if (since_shown_.elapsed() >= line_interval_) {
    log::write(line_.plain());
    since_shown_.restart();
  }
}

void TerminalHost::exit_as_signalled() const { system::exit_with_signal(signals_->received); }

void exit_after_hang(const std::string& reason) {
  log::info("Error: {}", reason);
  system::exit_now(kTroubleStatus);
}

}  // namespace burro
