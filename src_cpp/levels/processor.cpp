// Tells Python which levels the processor runs. It is a library apart, because the first core that
// a process loads is the one it keeps.
#include "bsur/export.hpp"

/// The names of the levels, with spaces between them.
extern "C" BSUR_API const char* bsur_processor_levels() {
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd")) {
      return "baseline avx2 avx512";
    }
    return "baseline avx2";
  }
#endif
  return "baseline";
}
