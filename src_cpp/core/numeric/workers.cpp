#include "numeric/workers.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <limits>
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

void Workers::each(int count, const std::function<void(int)>& task) {
  std::atomic<int> next = 0;
  const auto work = [&] {
    try {
      for (int i = next++; i < count && !stopped(); i = next++) task(i);
    } catch (...) {
      stopped_ = true;
      throw;
    }
  };
  std::vector<std::future<void>> threads;  // Their destructors wait, so `next` outlives them.
  try {
    for (int i = 0; i < std::min(count, cores_); ++i) {
      threads.push_back(std::async(std::launch::async, work));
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
  bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0) {
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
#endif
  for (const char* container :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(container) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace bsur
