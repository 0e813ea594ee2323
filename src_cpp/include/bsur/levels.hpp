// The core is built once per vector level. This tells which of them a processor can run.
#pragma once

#include <string>
#include <vector>

namespace bsur {

/// From "baseline" up to the fastest: "avx2" is x86-64-v3 and "avx512" is x86-64-v4.
inline std::vector<std::string> supported_levels() {
  std::vector<std::string> levels{"baseline"};
#if defined(__x86_64__) && defined(__GNUC__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    levels.emplace_back("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd")) {
      levels.emplace_back("avx512");
    }
  }
#endif
  return levels;
}

}  // namespace bsur
