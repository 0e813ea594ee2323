// State as bytes. One function per type, `transfer`, both writes and reads it.
#pragma once

#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <variant>

#include "numeric/linalg.hpp"
#include "numeric/random.hpp"
#include "numeric/require.hpp"

namespace bsur {

inline std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    sum = (std::rotl(sum, 29) ^ word) * 0x9e3779b97f4a7c15;
  }
  return scramble(sum);
}

class Archive {
 public:
  /// For writing.
  Archive() : written_(stamp) {}

  /// For reading what `seal` returned.
  explicit Archive(std::string_view sealed) : reading_(true) {
    require(sealed.starts_with(stamp.substr(0, stamp.rfind(' '))), "it is not a state of bsur");
    require(sealed.starts_with(stamp), "it was written by another version of bsur");
    std::uint64_t sum = 0;
    const std::size_t size = sealed.size() - sizeof sum;
    std::memcpy(&sum, &sealed[size], sizeof sum);
    require(sum == checksum(sealed.substr(0, size)), "it is truncated or damaged");
    unread_ = sealed.substr(stamp.size(), size - stamp.size());
  }

  [[nodiscard]] bool reading() const { return reading_; }

  std::string seal() && {
    std::uint64_t sum = checksum(written_);
    field(sum);
    return std::move(written_);
  }

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }

  /// Writes the value, or tells whether it is the one that was written.
  template <typename T>
  bool agrees(const T& value) {
    T found = value;
    field(found);
    return found == value;
  }

 private:
  /// The number goes up whenever a `transfer` function, or the meaning of a field, changes.
  static constexpr std::string_view stamp = "bsur chain state 0001";

  void raw(void* data, std::size_t size) {
    if (size == 0) return;
    if (!reading_) {
      written_.append(static_cast<const char*>(data), size);
      return;
    }
    require(size <= unread_.size(), "it is truncated or damaged");
    unread_.copy(static_cast<char*>(data), size);
    unread_.remove_prefix(size);
  }

  template <typename T>
  void field(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.transfer(*this); }) {
      value.transfer(*this);
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      Index rows = value.rows();
      Index cols = value.cols();
      (*this)(rows, cols);
      value.resize(rows, cols);
      raw(value.data(), value.size() * sizeof *value.data());
    } else if constexpr (std::ranges::contiguous_range<T>) {
      sequence(value);
    } else {
      transfer(*this, value);
    }
  }

  template <typename T>
  void sequence(T& entries) {
    std::uint64_t size = entries.size();
    field(size);
    if constexpr (requires { entries.resize(size); }) entries.resize(size);
    if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      raw(entries.data(), entries.size() * sizeof *entries.data());
    } else {
      for (auto& entry : entries) field(entry);
    }
  }

  template <typename First, typename Second>
  void field(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename T>
  void field(std::optional<T>& value) {
    bool present = value.has_value();
    field(present);
    if (reading_) value = present ? std::optional(T{}) : std::nullopt;
    if (value) field(*value);
  }

  template <typename... Types>
  void field(std::variant<Types...>& value) {
    std::uint64_t index = value.index();
    field(index);
    std::uint64_t place = 0;
    if (reading_) ((place++ == index ? void(value = Types{}) : void()), ...);
    std::visit([this](auto& held) { this->field(held); }, value);
  }

  bool reading_ = false;
  std::string written_;
  std::string_view unread_;
};

}  // namespace bsur
