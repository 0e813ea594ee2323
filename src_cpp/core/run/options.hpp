// Refusing settings and stopping rules that cannot be used.
#pragma once

#include "bsur/sampler.hpp"

namespace bsur {

constexpr double default_tolerance = 0.02;

void check(const Settings& settings);
void check(const Run& run);

}  // namespace bsur
