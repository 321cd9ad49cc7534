#include "kernels/cpu/thread_pool.h"

#include "support/clock.h"

namespace burro::cpu {

ThreadPool::ThreadPool(unsigned threads) {
  for (unsigned thread = 1; thread < threads; ++thread) {
    workers_.emplace_back([this, thread](const std::stop_token& stop) { serve(stop, thread); });
  }
}

void ThreadPool::Loop::take_part(unsigned thread) {
  std::size_t own = 0;
  for (std::size_t iteration = 0; (iteration = next++) < count; ++own) body(iteration, thread);
  done += own;
}

void ThreadPool::for_each(std::size_t count, const Body& body) {
  if (count == 1 || workers_.empty()) return Loop{body, count}.take_part(0);
  const auto loop = std::make_shared<Loop>(body, count);
  {
    const std::scoped_lock lock{mutex_};
    loop_ = loop;
    ++loops_begun_;
  }
  has_loop_.notify_all();
  loop->take_part(0);
  while (loop->done != count) std::this_thread::yield();
}

void ThreadPool::serve(const std::stop_token& stop, unsigned thread) {
  // A training step is dozens of short loops, and waking a thread takes as long as one of them.
  constexpr Seconds kSpin{200e-6};
  for (std::uint64_t seen = 0;;) {
    const auto is_new = [&] { return loops_begun_ != seen; };
    for (const Stopwatch idle; !is_new() && idle.elapsed() < kSpin;) std::this_thread::yield();
    std::unique_lock lock{mutex_};
    if (!has_loop_.wait(lock, stop, is_new)) return;
    seen = loops_begun_;
    const std::shared_ptr<Loop> loop = loop_;
    lock.unlock();
    loop->take_part(thread);
  }
}

}  // namespace burro::cpu
