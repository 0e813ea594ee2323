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

}  // namespace bsur
