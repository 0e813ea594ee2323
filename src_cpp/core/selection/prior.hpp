// The selection seam: the prior on which cells are included, and the indicators themselves.
//
// A prior offers odds from which a move proposes, then accepts or rejects the proposal. Exact odds
// make the move a Gibbs step. Approximate ones let a prior redraw its own parameters along with
// the indicators, which mixes far better than conditioning on them.
#pragma once

#include <cstdint>
#include <memory>

#include "bsur/model.hpp"
#include "numeric/estimator.hpp"
#include "numeric/linalg.hpp"
#include "numeric/monitor.hpp"
#include "numeric/random.hpp"

namespace bsur {

/// Log odds of a forced cell; a barred cell has its negative. Infinities would breed NaNs.
constexpr float certain = 1e30F;

struct Cell {
  int predictor;
  int response;
};

class SelectionPrior {
 public:
  SelectionPrior(int predictors, int responses)
      : p_(predictors), s_(responses), included_(Index{p_} * s_), row_size_(p_) {}
  SelectionPrior(const SelectionPrior&) = delete;
  SelectionPrior& operator=(const SelectionPrior&) = delete;
  virtual ~SelectionPrior() = default;

  /// Log odds of each predictor's cell in `response`, given all other cells.
  virtual void log_odds(Indices predictors, int response, float* out) const = 0;

  /// The same for each response's cell in a predictor's row. It may write padded(s) entries.
  virtual void row_log_odds(int predictor, float* out) const {
    for (int k = 0; k < s_; ++k) log_odds({&predictor, 1}, k, out + k);
  }

  /// Whether a cell's odds depend on other cells of the same response.
  [[nodiscard]] virtual bool links_predictors() const { return false; }

  /// Whether the effects of one predictor tend to stay together.
  [[nodiscard]] virtual bool ties_rows() const { return false; }

  /// About how much the log odds of two cells in an empty row exceed the sum of their own.
  [[nodiscard]] virtual double pair_log_bonus() const { return 0; }

  /// Flips the cells with probability min(1, prior ratio * exp(log_rest)). Cells of one predictor
  /// are adjacent in `cells`.
  virtual bool try_flips(std::span<const Cell> cells, double log_rest, Random& random);

  /// The same for handing all of a predictor's cells to a predictor that has none.
  virtual bool try_row_move(int from, int to, Indices responses, double log_rest, Random& random);

  /// Redraws the prior's own parameters.
  virtual void update(Random& /*random*/) {}

  /// Redraws those that belong to one predictor, and returns whether the row's odds have changed.
  virtual bool update_row(int /*predictor*/, Random& /*random*/) { return false; }

  /// A predictor's own parameter, if it has one, so that a move can be undone.
  [[nodiscard]] virtual double row_parameter(int /*predictor*/) const { return 0; }
  virtual void set_row_parameter(int /*predictor*/, double /*value*/) {}

  /// Of parameters that all chains share, if the prior has any. Only the first chain's is asked.
  virtual Estimator* estimator() { return nullptr; }

  virtual void read(Readings& /*out*/) const {}

  /// Draws of each predictor's propensity, and its prior mean. Empty if the prior has none.
  virtual std::pair<Vec, double> propensities(Random& /*random*/) const { return {}; }

  /// All that can differ from a prior that was just made, apart from its estimator.
  virtual void transfer(Archive& io) { io(included_, row_size_, size_); }

  /// Flips a cell unconditionally.
  void flip(Cell cell) {
    const int change =
        (included_[(Index{cell.predictor} * s_) + cell.response] ^= 1U) != 0 ? 1 : -1;
    row_size_[cell.predictor] += change;
    size_ += change;
    flipped(cell, change);
  }

  [[nodiscard]] const std::uint8_t* row(int predictor) const {
    return &included_[Index{predictor} * s_];
  }
  [[nodiscard]] bool has(Cell cell) const { return row(cell.predictor)[cell.response] != 0; }
  [[nodiscard]] int row_size(int predictor) const { return row_size_[predictor]; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] int predictors() const { return p_; }

  /// The responses in which a predictor is included.
  void list_row(int predictor, std::vector<int>& out) const {
    out.resize(row_size(predictor));
    const std::uint8_t* next = row(predictor);
    for (int& k : out) {
      while (*next == 0) ++next;
      k = static_cast<int>(next++ - row(predictor));
    }
  }

  [[nodiscard]] double cell_log_odds(Cell cell) const {
    float odds = 0;
    log_odds({&cell.predictor, 1}, cell.response, &odds);
    return odds;
  }

 protected:
  /// Other included cells in the cell's row.
  [[nodiscard]] int row_mates(Cell cell) const {
    return row_size(cell.predictor) - static_cast<int>(has(cell));
  }

  int p_;
  int s_;

 private:
  virtual void flipped(Cell /*cell*/, int /*change*/) {}

  std::vector<std::uint8_t> included_;
  std::vector<int> row_size_;
  Index size_ = 0;
};

/// The default prior odds against a cell. They grow with p, and stay sparse for the smallest p.
inline double default_odds_against(int predictors) { return (predictors / 4.0) + 5; }

/// Checks the prior and returns one per chain. They start with no cell, and with parameters apart.
using SelectionPriors = std::vector<std::unique_ptr<SelectionPrior>>;
SelectionPriors make_priors(const Hotspot& spec, int p, int s, std::span<Random> chains);
SelectionPriors make_priors(const BetaBernoulli& spec, int p, int s, std::span<Random> chains);
SelectionPriors make_priors(const Bernoulli& spec, int p, int s, std::span<Random> chains);
SelectionPriors make_priors(const Mrf& spec, int p, int s, std::span<Random> chains);
SelectionPriors make_priors(const MetaCovariates& spec, int p, int s, std::span<Random> chains);

template <typename Prior, typename... Arguments>
SelectionPriors one_per_chain(std::span<Random> chains, const Arguments&... arguments) {
  SelectionPriors priors;
  for (Random& random : chains) priors.push_back(std::make_unique<Prior>(arguments..., random));
  return priors;
}

}  // namespace bsur
