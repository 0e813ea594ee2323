// A check that reports where it failed and lets the test go on.
#pragma once

#include <iostream>

inline int failures = 0;

inline void check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  ++failures;
  std::cerr << file << ':' << line << ": failed: " << text << '\n';
}

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
