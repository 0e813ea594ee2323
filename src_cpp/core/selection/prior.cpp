// Defaults for priors whose odds are exact: the ratio for many flips is a product of single odds.
#include "selection/prior.hpp"

namespace bsur {

bool SelectionPrior::try_flips(std::span<const Cell> cells, double log_rest, Random& random) {
  bool possible = true;
  for (const Cell cell : cells) {
    const double gain = has(cell) ? -cell_log_odds(cell) : cell_log_odds(cell);
    possible = possible && gain > -certain;
    log_rest += gain;
    flip(cell);
  }
  if (possible && random.accept(log_rest)) return true;
  for (const Cell cell : cells) flip(cell);
  return false;
}

bool SelectionPrior::try_row_move(int from, int to, Indices responses, double log_rest,
                                  Random& random) {
  std::vector<Cell> cells;
  for (const int predictor : {from, to}) {
    for (const int k : responses) cells.push_back({predictor, k});
  }
  return try_flips(cells, log_rest, random);
}

void SelectionPrior::pattern_weights(int predictor, Indices responses, double* each,
                                     double* by_count) {
  std::vector<Cell> lifted;
  for (const int k : responses) {
    if (has({predictor, k})) lifted.push_back({predictor, k});
  }
  for (const Cell cell : lifted) flip(cell);
  for (int i = 0; i < length(responses); ++i) {
    each[i] = std::clamp(cell_log_odds({predictor, responses[i]}), -50.0, 50.0);
  }
  std::fill_n(by_count, responses.size() + 1, 0);
  for (const Cell cell : lifted) flip(cell);
}

}  // namespace bsur
