// The marginal likelihood of an edge, with the covariance integrated out.
#pragma once

#include "covariance/graph.hpp"
#include "data/residuals.hpp"
#include "numeric/random.hpp"

namespace bsur {

/// The scale matrix of the hyper-inverse Wishart posterior: D = U'U + diag(tau).
struct Scatter {
  const ResidualProducts* products = nullptr;
  const Vec* tau = nullptr;

  /// The lower Cholesky factor of D on `members`.
  Eigen::Map<Mat> factor(Indices members, Square& storage) const {
    auto block = storage.sized(length(members));
    for (int j = 0; j < length(members); ++j) {
      for (int i = j; i < length(members); ++i) block(i, j) = (*products)(members[i], members[j]);
      block(j, j) = std::max(block(j, j), 0.0) + (*tau)[members[j]];
    }
    cholesky(block);
    return block;
  }
};

class EdgeScore {
 public:
  /// The log likelihood ratio for adding an edge is fit + penalty.
  struct Parts {
    double fit;
    double penalty;
  };

  EdgeScore(int responses, double delta, double samples)
      : freedom_(delta + samples),
        cache_(std::bit_ceil(std::min<std::size_t>(1 << 15, 32 * pair_count(responses) + 1))) {
    for (int m = 0; m < responses; ++m) {
      const double prior = (delta + m) / 2;
      const double posterior = prior + (samples / 2);
      log_gammas_.push_back(log_gamma(posterior + 0.5) - log_gamma(posterior) + log_gamma(prior) -
                            log_gamma(prior + 0.5));
    }
  }

  /// To be called whenever the products or tau have changed.
  void use(const Scatter& scatter) {
    scatter_ = scatter;
    salt_ = scramble(salt_);
  }

  /// For the edge a-b, whose common neighbours are `shared`.
  Parts operator()(int a, int b, Indices shared) {
    std::uint64_t key = scramble(salt_ + pair_index(std::min(a, b), std::max(a, b)));
    for (const int c : shared) key = (std::rotl(key, 23) + c + 1) * 0x9e3779b97f4a7c15;
    key = scramble(key);
    Entry& entry = cache_[key & (cache_.size() - 1)];
    if (entry.key != key) entry = {key, compute(a, b, shared)};
    return entry.parts;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    Parts parts{};
  };

  Parts compute(int a, int b, Indices shared) {
    members_.assign(shared.begin(), shared.end());
    members_.push_back(a);
    members_.push_back(b);
    const auto factor = scatter_.factor(members_, storage_);
    const int m = length(shared);
    const double a_left = factor(m, m) * factor(m, m);
    const double b_after_a = factor(m + 1, m + 1) * factor(m + 1, m + 1);
    const double b_left = b_after_a + (factor(m + 1, m) * factor(m + 1, m));
    const Vec& tau = *scatter_.tau;
    return {(freedom_ + m + 1) / 2 * std::log(b_left / b_after_a),
            log_gammas_[m] + (0.5 * std::log(tau[a] / a_left * (tau[b] / b_left)))};
  }

  double freedom_;
  std::vector<double> log_gammas_;
  Scatter scatter_;
  std::uint64_t salt_ = 0;
  std::vector<Entry> cache_;
  std::vector<int> members_;
  Square storage_;
};

}  // namespace bsur
