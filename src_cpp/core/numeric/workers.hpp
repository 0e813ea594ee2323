// Tasks on threads, while the calling thread stays free to report progress and to cancel.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

namespace bsur {

class Workers {
 public:
  /// `keep_going` is asked about ten times a second, on the thread that calls `each`.
  explicit Workers(int cores = 1, std::function<bool()> keep_going = {})
      : cores_(cores), keep_going_(std::move(keep_going)) {}

  /// Runs task(0) ... task(count - 1). After a stop the tasks not yet begun are skipped.
  void each(int count, const std::function<void(int)>& task);

  /// The same, for work that is useless unless it is whole: a stop throws Cancelled.
  void all(int count, const std::function<void(int)>& task);

  /// Long tasks look at this and return early.
  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};

  int cores_;
  std::function<bool()> keep_going_;
  std::atomic<bool> stopped_ = false;
  Clock::time_point next_poll_ = Clock::now() + interval;
};

/// The cores that this process may use.
int available_cores();

}  // namespace bsur
