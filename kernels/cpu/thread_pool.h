// Spreads the iterations of a loop over threads. The calling thread is one of them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace burro::cpu {

class ThreadPool {
 public:
  // `thread` is below size(), and no two calls at once get the same. It must not throw.
  using Body = std::function<void(std::size_t iteration, unsigned thread)>;

  explicit ThreadPool(unsigned threads);

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(workers_.size()) + 1; }

  // Returns when all iterations are done. It never waits for a thread that has not begun one.
  void for_each(std::size_t count, const Body& body);

 private:
  struct Loop {
    Loop(const Body& its_body, std::size_t its_count) : body{its_body}, count{its_count} {}

    const Body& body;  // valid while an iteration is unfinished
    std::size_t count;
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> done = 0;

    void take_part(unsigned thread);
  };

  void serve(const std::stop_token& stop, unsigned thread);

  std::mutex mutex_;
  std::condition_variable_any has_loop_;
  std::shared_ptr<Loop> loop_;  // a late worker may still look at one that is over
  std::atomic<std::uint64_t> loops_begun_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace burro::cpu
