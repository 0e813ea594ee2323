// Refusing input with a message that names the cause.
#pragma once

#include <optional>
#include <sstream>
#include <string>

#include "bsur/model.hpp"

namespace bsur {

template <typename... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <typename... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) throw InputError(message(parts...));
}

inline double positive(const char* name, double value) {
  require(value >= 1e-12 && value <= 1e12, name, " must be positive (from 1e-12 to 1e12), not ",
          value);
  return value;
}

inline Hyperparameters positive(const char* name, const std::optional<Hyperparameters>& given,
                                Hyperparameters fallback) {
  const auto [a, b] = given.value_or(fallback);
  return {positive(name, a), positive(name, b)};
}

}  // namespace bsur
