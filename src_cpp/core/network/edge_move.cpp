#include "network/edge_move.hpp"

namespace bsur {

void EdgeMove::update(int response, bool climbing) {
  constexpr double large_partial = 0.5;
  constexpr double large_correlation = 0.85;
  const double bar = large_correlation * large_correlation * products_(response, response);
  close_.clear();
  for (int l = 0; l < state_.size(); ++l) {
    const double partial = state_.correlations(l, response);
    if (partial == 0) continue;
    if (std::pow(products_(l, response), 2) > bar * products_(l, l)) close_.push_back(l);
    if (l < response && std::abs(partial) > large_partial)
      redraw(l, response, large_partial, false);
  }
  if (!close_.empty()) redraw(close_[random_.below(length(close_))], response, 0, climbing);
}

EdgeSums EdgeMove::other_edges(int end, int other) {
  regressions_.priors_of(end, priors_);
  EdgeSums sums;
  for (int l = 0; l < state_.size(); ++l) {
    const double partial = state_.correlations(l, end);
    if (partial != 0 && l != other) sums = sums.with(priors_, l, partial);
  }
  return sums;
}

/// All is in units of the current roots, in which the block has 1 on its diagonal.
void EdgeMove::redraw(int a, int b, double least, bool climbing) {
  using Block2 = Eigen::Matrix2d;
  const auto lower_root = [](double first, double both, double second) {
    const double below = both / std::sqrt(first);
    return Block2{{std::sqrt(first), 0}, {below, std::sqrt(second - (below * below))}};
  };
  auto& [first, second] = columns_;
  state_.inverse.column(a, first);
  state_.inverse.column(b, second);
  const Block2 old_root = lower_root(first[a], first[b], second[b]).inverse().transpose();

  const double root_a = state_.roots[a];
  const double root_b = state_.roots[b];
  const Block2 scatter =
      lower_root(root_a * root_a * state_.scatter(products_, a), root_a * root_b * products_(a, b),
                 root_b * root_b * state_.scatter(products_, b));
  const Block2 bartlett{{std::sqrt(2 * random_.gamma((state_.samples + 3) / 2)), 0},
                        {random_.normal(), std::sqrt(2 * random_.gamma((state_.samples + 2) / 2))}};
  const Block2 new_root = scatter.inverse().transpose() * bartlett;
  const Block2 old_complement = old_root * old_root.transpose();
  const Block2 change = (new_root * new_root.transpose()) - old_complement;

  const double old = state_.correlations(a, b);
  const Eigen::Array2d diagonal = 1 + change.diagonal().array();
  const Eigen::Array2d growth = diagonal.sqrt();
  const double partial = (old - change(0, 1)) / growth.prod();
  double log_ratio = other_edges(a, b).change(1, diagonal[0]) - std::log(growth.prod());
  log_ratio += other_edges(b, a).change(1, diagonal[1]);
  log_ratio -= priors_.weight[a] * (partial - old) * (((partial + old) / 2) - priors_.mean[a]);
  const Block2 spread = new_root.inverse().transpose();
  const double inflation = (diagonal * spread.rowwise().squaredNorm().array()).maxCoeff();
  // From far below the mode, the priors of the other edges would refuse every way up.
  if (climbing && diagonal.minCoeff() > 2) log_ratio = 0;
  if (!(random_.accept(log_ratio) && std::abs(partial) > least &&
        Partials::least_unexplained * inflation < 1)) {
    return;
  }

  const Block2 added = old_complement * spread;
  for (int i = 0; i < 2; ++i) {
    state_.inverse.update((old_root(0, i) * first) + (old_root(1, i) * second), -1);
    Vec vector = (added(0, i) * first) + (added(1, i) * second);
    vector[a] = growth[0] * spread(0, i);
    vector[b] = growth[1] * spread(1, i);
    state_.inverse.update(vector, 1);
    const int end = i == 0 ? a : b;
    state_.roots[end] *= growth[i];
    state_.correlations.col(end) /= growth[i];
    state_.correlations.row(end) /= growth[i];
  }
  state_.correlations(a, b) = state_.correlations(b, a) = partial;
}

}  // namespace bsur
