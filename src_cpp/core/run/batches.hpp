// Means over consecutive stretches of a chain, and what they say about the Monte Carlo error.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

/// At most eight batch means of many quantities. When they are full, neighbours merge.
template <typename Scalar>
class Batches {
 public:
  using Values = Eigen::Array<Scalar, Eigen::Dynamic, 1>;
  struct Batch {
    double weight;
    Values mean;

    void absorb(double other_weight, const Values& other) {
      weight += other_weight;
      mean += static_cast<Scalar>(other_weight / weight) * (other - mean);
    }

    void transfer(auto& io) { io(weight, mean); }
  };
  static constexpr int most = 8;

  /// Adds the mean of `weight` more iterations.
  void add(double weight, Values mean) {
    if (batches_.empty()) full_ = weight;
    if (length(batches_) == most && batches_.back().weight >= full_) {
      for (int i = 0; i < most; i += 2) {
        batches_[i].absorb(batches_[i + 1].weight, batches_[i + 1].mean);
        std::swap(batches_[i / 2], batches_[i]);
      }
      batches_.resize(most / 2);
      full_ = batches_.front().weight;
    }
    if (batches_.empty() || batches_.back().weight >= full_) {
      batches_.push_back({weight, std::move(mean)});
    } else {
      batches_.back().absorb(weight, mean);
    }
  }

  [[nodiscard]] const std::vector<Batch>& list() const { return batches_; }

  void transfer(auto& io) { io(batches_, full_); }

 private:
  std::vector<Batch> batches_;
  double full_ = 0;
};

/// The chains' batches taken together.
struct Pooled {
  Eigen::ArrayXd mean;
  Eigen::ArrayXd error_variance;  ///< Of `mean`; infinite if there is only one batch.
  Eigen::ArrayXd split_variance;  ///< Between the means of half chains.
  double iterations = 0;          ///< Of all chains.

  /// Split R-hat, for quantities with this posterior variance.
  [[nodiscard]] Eigen::ArrayXd rhat(const Eigen::ArrayXd& variance, double floor) const {
    return (1 + split_variance / ((variance - split_variance).max(0.0) + floor)).sqrt();
  }

  [[nodiscard]] Eigen::ArrayXd ess(const Eigen::ArrayXd& variance) const {
    return (error_variance > 0 && variance > 0).select(variance / error_variance, iterations);
  }
};

/// The error variance blends two estimates. Batches give a steady one, which is too low when
/// chains are stuck apart; whole chains give a noisy one, which is not.
template <typename Scalar>
Pooled pool(const std::vector<const Batches<Scalar>*>& chains) {
  const Index size = chains.front()->list().front().mean.size();
  Pooled pooled{Eigen::ArrayXd(size), Eigen::ArrayXd(size), Eigen::ArrayXd(size)};
  int batches = 0;
  int halves = 0;
  for (const auto* chain : chains) {
    for (const auto& batch : chain->list()) pooled.iterations += batch.weight;
    batches += length(chain->list());
    halves += std::min(2, length(chain->list()));
  }
  const double total = pooled.iterations;
  constexpr Index run = 1024;  // Keeps the working arrays in the cache.
  using Part = Eigen::Array<double, Eigen::Dynamic, 1, 0, run>;
  for (Index at = 0; at < size; at += run) {
    const Index count = std::min(run, size - at);
    const auto values = [&](const auto& batch) {
      return batch.mean.segment(at, count).template cast<double>();
    };
    const Part origin = values(chains.front()->list().front());  // So that constants stay exact.
    Part mean = Part::Zero(count);
    for (const auto* chain : chains) {
      for (const auto& batch : chain->list()) mean += batch.weight * (values(batch) - origin);
    }
    mean = origin + mean / total;
    Part by_batch = Part::Zero(count);
    Part by_half = by_batch;
    Part by_chain = by_batch;
    for (const auto* chain : chains) {
      std::array<Part, 2> sums{Part::Zero(count), Part::Zero(count)};
      std::array<double, 2> weights{};
      for (int b = 0; b < length(chain->list()); ++b) {
        const auto& batch = chain->list()[b];
        const int half = 2 * b >= length(chain->list()) ? 1 : 0;
        by_batch += batch.weight * (values(batch) - mean).square();
        sums[half] += batch.weight * (values(batch) - mean);
        weights[half] += batch.weight;
      }
      by_half += sums[0].square() / weights[0] + sums[1].square() / std::max(weights[1], 1.0);
      by_chain += (sums[0] + sums[1]).square() / (weights[0] + weights[1]);
    }
    by_batch /= std::max(batches - 1, 1);
    if (chains.size() > 1) by_batch = (2 * by_batch + by_chain / (length(chains) - 1)) / 3;
    pooled.mean.segment(at, count) = mean;
    pooled.error_variance.segment(at, count) = by_batch / total;
    pooled.split_variance.segment(at, count) = by_half / total * halves / std::max(halves - 1, 1);
  }
  if (batches == 1) pooled.error_variance = std::numeric_limits<double>::infinity();
  return pooled;
}

}  // namespace bsur
