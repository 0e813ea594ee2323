// The library is built once per vector level, and one level is chosen when a process loads it.
#pragma once

#include "bsur/export.hpp"

namespace bsur {

/// The level in use: "baseline", "avx2" (x86-64-v3) or "avx512" (x86-64-v4). Levels share a
/// posterior but not their draws.
BSUR_API const char* vector_level();

}  // namespace bsur
