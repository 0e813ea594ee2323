// How a prior reports the scalars that the diagnostics follow.
#pragma once

#include <vector>

namespace bsur {

struct Reading {
  const char* name;
  int response;  ///< -1 if it belongs to none.
  double value;
  bool positive;  ///< Positive quantities have heavy tails, so chains are compared on their logs.
};

using Readings = std::vector<Reading>;

}  // namespace bsur
