#include "l0/penalties.hpp"

#include <limits>

#include "numeric/require.hpp"

namespace bsur::l0 {
namespace {

/// How far a block's expected number of active predictors stays from none and from all.
constexpr double fewest_active = 0.01;
constexpr double fewest_inactive = 0.5;

/// Sums of larger penalties would round away the differences between models.
constexpr double largest_penalty = 1e6;

/// With p far above n, the best n / 2 columns of pure noise fit well enough to pay the standard
/// penalty. The best 2 n / log p seldom do.
int size_cap(Index samples, int predictors, const std::optional<Index>& given) {
  const auto n = static_cast<double>(samples);
  const auto usual = static_cast<Index>(n / std::max(2.0, std::log(predictors) / 2));
  const Index cap = given.value_or(std::max<Index>(1, usual));
  require(cap >= 1 && cap <= samples - 2, "max_size must be from 1 to ", samples - 2,
          ", two less than the number of samples, not ", cap);
  return static_cast<int>(std::min<Index>(cap, predictors));
}

}  // namespace

Penalties::Penalties(Index samples, int predictors, std::vector<int> blocks,
                     const L0Options& options)
    : samples_(static_cast<double>(samples)), labels_(std::move(blocks)) {
  require(predictors > 0, "X has no columns");
  require(length(labels_) == predictors, "blocks has ", labels_.size(), " entries for ", predictors,
          " predictors");
  cap_ = size_cap(samples, predictors, options.max_size);
  const auto [low, high] = std::ranges::minmax(labels_);
  require(low >= 0 && high < predictors, "blocks must be numbered from 0 without gaps");
  blocks_.assign(high + 1, {.expected = std::numeric_limits<double>::quiet_NaN(),
                            .penalty = std::log(samples_) / 2});
  for (const int label : labels_) ++blocks_[label].predictors;
  for (int b = 0; b <= high; ++b) require(blocks_[b].predictors > 0, "block ", b, " is empty");

  if (const auto* rule = std::get_if<PenaltyRule>(&options.penalty)) {
    rule_ = *rule;
    return;
  }
  const auto& given = std::get<std::vector<double>>(options.penalty);
  require(given.size() == blocks_.size(), "penalty needs one number per block: ", blocks_.size(),
          ", not ", given.size());
  for (int b = 0; b <= high; ++b) {
    require(given[b] >= 0 && given[b] <= largest_penalty, "each penalty must be from 0 to ",
            largest_penalty, ", not ", given[b]);
    blocks_[b].penalty = given[b];
  }
}

bool Penalties::need_pilot() const {
  return rule_ == PenaltyRule::adaptive || rule_ == PenaltyRule::eb;
}

Criterion Penalties::pilot_criterion() const {
  const double standard = std::log(length(labels_)) + (std::log(samples_) / 2);
  return {samples_ / 2, Vec::Constant(length(labels_), standard), Vec::Zero(cap_ + 1)};
}

void Penalties::estimate(const Vec& inclusion) {
  for (L0Block& block : blocks_) block.expected = 0;
  for (int j = 0; j < length(labels_); ++j) blocks_[labels_[j]].expected += inclusion[j];
  for (L0Block& block : blocks_) {
    const auto size = static_cast<double>(block.predictors);
    block.expected = std::clamp(block.expected, fewest_active, size - fewest_inactive);
    const double odds = (size - block.expected) / (rule_ == PenaltyRule::eb ? block.expected : 1);
    block.penalty = std::log(odds) + (std::log(samples_) / 2);
  }
}

Criterion Penalties::criterion() const {
  const int p = length(labels_);
  Criterion found{samples_ / 2, Vec(p), Vec::Zero(cap_ + 1)};
  for (int j = 0; j < p; ++j) found.penalties[j] = blocks_[labels_[j]].penalty;
  for (int size = 1; rule_ == PenaltyRule::ebic && size <= cap_; ++size) {
    found.size_costs[size] = found.size_costs[size - 1] + std::log((p - size + 1.0) / size);
  }
  return found;
}

std::vector<L0Block> Penalties::report(Indices support) const {
  // About the largest of `count` least-squares coefficients of pure noise.
  const auto noise_peak = [&](Index count) {
    return std::sqrt(2 * std::log(std::max<Index>(1, count)) / samples_);
  };
  std::vector<L0Block> found = blocks_;
  for (const int j : support) ++found[labels_[j]].selected;
  for (L0Block& block : found) {
    block.smallest_signal =
        noise_peak(block.predictors - block.selected) + noise_peak(block.selected);
  }
  return found;
}

}  // namespace bsur::l0
