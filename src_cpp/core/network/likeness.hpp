// Which responses are much alike, since that is where the graph is slow to change.
#pragma once

#include "data/residuals.hpp"
#include "numeric/random.hpp"

namespace bsur {

/// Depends on U'U alone, so moves on the precision may be chosen by it.
class Likeness {
 public:
  struct Group {
    int response;
    std::vector<int> partners;  ///< The few that are most correlated with it.
  };

  explicit Likeness(const ResidualProducts& products) {
    constexpr double least_square = 0.4;
    constexpr int most_partners = 8;
    const Mat& half = products.half;
    const int s = static_cast<int>(half.cols());
    const Vec unit = (2 * half.diagonal()).cwiseInverse();
    std::vector<std::vector<std::pair<double, int>>> alike(s);
    for (int k = 0; k < s; ++k) {
      for (int l = 0; l < k; ++l) {
        const double square = (products(l, k) * unit[l]) * (products(l, k) * unit[k]);
        if (!(square > least_square)) continue;
        alike[k].emplace_back(square, l);
        alike[l].emplace_back(square, k);
      }
    }
    for (int k = 0; k < s; ++k) {
      if (alike[k].empty()) continue;
      const auto end = alike[k].begin() + std::min(length(alike[k]), most_partners);
      std::partial_sort(alike[k].begin(), end, alike[k].end(), std::greater<>());
      Group& group = groups_.emplace_back(Group{k, {}});
      double need = 0;
      for (auto at = alike[k].begin(); at != end; ++at) {
        group.partners.push_back(at->second);
        need += std::max(1 / (1 - std::min(at->first, 0.85)) - 2, 0.0) / 4;
      }
      needs_.push_back(need);
      total_need_ += need;
    }
  }

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }

  /// A response whose column deserves another visit, or -1. Of `chances` calls, it gets its need.
  [[nodiscard]] int revisit(double chances, Random& random) const {
    if (random.uniform() * chances >= total_need_) return -1;
    return groups_[random.categorical(needs_.data(), length(needs_), total_need_)].response;
  }

 private:
  std::vector<Group> groups_;
  std::vector<double> needs_;  ///< Extra visits per sweep, by group.
  double total_need_ = 0;
};

}  // namespace bsur
