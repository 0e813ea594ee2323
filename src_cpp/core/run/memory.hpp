// Decides whether X'X is held or X is streamed, and refuses a fit that cannot fit either way.
#pragma once

#include "bsur/sampler.hpp"
#include "data/problem.hpp"

namespace bsur {

/// Returns whether to stream X. Throws MemoryLimitError, before anything large is allocated.
bool choose_streaming(const Tables& tables, const Settings& settings);

}  // namespace bsur
