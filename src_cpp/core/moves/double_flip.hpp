// Flips a given cell together with one more of the same response, chosen by how well it then fits.
//
// Two correlated predictors can fit well together though neither fits alone.
#pragma once

#include "moves/block_state.hpp"
#include "moves/regression.hpp"

namespace bsur {

class DoubleFlip {
 public:
  explicit DoubleFlip(int capacity);

  void update(BlockState& state, int place, int response, const Context& context);

 private:
  void flip(int place, const Context& context);
  [[nodiscard]] int slot_of(int place) const;
  void find_gains(const Block& block, const Context& context);
  double weigh_partners(const Block& block, int place, const Context& context);

  Regression regression_;
  std::vector<int> components_;  ///< By place.
  Eigen::ArrayXf odds_;
  Vec gains_;  ///< The log posterior ratio of each single flip.
  Vec first_gains_;
  Buffer<float> weights_;
  Combination sum_;
  Effects drawn_;
};

}  // namespace bsur
