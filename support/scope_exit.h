#pragma once

#include <utility>

namespace burro {

// Calls the action when the scope ends, be it by an exception.
template <typename Action>
class ScopeExit {
 public:
  explicit ScopeExit(Action action) : action_{std::move(action)} {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace burro
