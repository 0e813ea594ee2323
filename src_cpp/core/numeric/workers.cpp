#include "numeric/workers.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <limits>
#include <system_error>
#include <thread>
#include <vector>

#include "bsur/sampler.hpp"

#ifdef __linux__
#include <sched.h>
#endif
#if __has_include(<unistd.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace bsur {
namespace {

/// A thread's first exception allocates its bookkeeping, and aborts the process if it cannot. That
/// must not wait until the exception is for lack of memory.
void prepare_to_throw() { static_cast<void>(std::current_exception()); }

}  // namespace

void Workers::each(int count, const std::function<void(int)>& task) {
  std::atomic<int> next = 0;
  prepare_to_throw();
  const auto work = [&] {
    prepare_to_throw();
    try {
      for (int i = next++; i < count && !stopped(); i = next++) task(i);
    } catch (...) {
      stopped_ = true;
      throw;
    }
  };
  std::vector<std::future<void>> threads;  // Their destructors wait, so `next` outlives them.
  try {
    try {
      while (std::ssize(threads) < std::min(count, cores_)) {
        threads.push_back(std::async(std::launch::async, work));
      }
    } catch (const std::system_error&) {  // Fewer threads give the same result.
      if (threads.empty()) {
        throw MemoryLimitError(
            "cannot start a thread: this process is at its limit of memory or of threads");
      }
    }
    for (std::future<void>& thread : threads) {
      while (thread.wait_until(next_poll_) == std::future_status::timeout ||
             Clock::now() >= next_poll_) {
        if (!stopped() && keep_going_ && !keep_going_()) stopped_ = true;
        next_poll_ = Clock::now() + interval;
      }
      thread.get();
    }
  } catch (...) {
    stopped_ = true;
    throw;
  }
}

void Workers::all(int count, const std::function<void(int)>& task) {
  each(count, task);
  if (stopped()) throw Cancelled("the fit was stopped before its first draw");
}

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

double available_memory() {
  double bytes = std::numeric_limits<double>::infinity();
#if __has_include(<unistd.h>)
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  bytes = page * static_cast<double>(sysconf(_SC_PHYS_PAGES));
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0) {
    double pages_in_use = 0;  // They count against this limit, and are often a gigabyte or more.
    std::ifstream("/proc/self/statm") >> pages_in_use;
    bytes = std::clamp(static_cast<double>(limit.rlim_cur) - (page * pages_in_use), 0.0, bytes);
  }
#endif
  for (const char* container :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(container) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace bsur
