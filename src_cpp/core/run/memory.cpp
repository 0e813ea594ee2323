#include "run/memory.hpp"

#include <iomanip>

#include "numeric/require.hpp"
#include "run/planner.hpp"

namespace bsur {
namespace {

/// The largest Gram matrix that is worth holding: 1.25 GB, or 12,500 predictors.
constexpr double largest_gram = 1.25e9;

std::string amount(double bytes) {
  constexpr double mebi = 1 << 20;
  constexpr double gibi = 1 << 30;
  return bytes < gibi ? message(std::fixed, std::setprecision(1), bytes / mebi, " MiB")
                      : message(std::fixed, std::setprecision(1), bytes / gibi, " GiB");
}

}  // namespace

bool choose_streaming(const Tables& tables, const Settings& settings) {
  const auto n = static_cast<double>(tables.responses.rows());
  const double p = tables.predictors.cols();
  const double s = tables.responses.cols();
  const double q = tables.covariates.cols() + 1;
  const double chains = settings.chains;
  const double panel = std::min<double>(p, Planner::largest_panel);

  // Bytes per cell, pair or sample, counted from the arrays that a run and its result hold.
  const double draws = std::min(Record::draw_bytes, 2400 * s * ((8 * q) + 300));
  const double always = (p * s * (110 + (75 * chains))) + (s * s * (150 + (130 * chains))) +
                        (8 * n * ((2 * s) + (4 * q))) + (p * ((8 * q) + (n / 4) + (100 * chains))) +
                        (16 * panel * panel) + (2 * draws) + (1e5 * chains);
  double columns = 0;  // Of dense latent terms.
  for (const RandomEffect& effect : tables.random_effects) {
    for (const MatrixView& part : effect.design.parts) columns += static_cast<double>(part.cols);
  }
  const double specific = length(tables.specific);
  const double latent = (columns * ((20 * n) + (4 * p))) + (specific * ((20 * n) + (4 * p))) +
                        (columns + specific > 0 || !tables.random_effects.empty()
                             ? std::min(LatentModel::cache_bytes, 1e4 * p * s) +
                                   (2 * Record::draw_bytes * std::min(1.0, n * s / 1e4))
                             : 0);
  const double gram = 8 * p * p;
  const double stream =
      (8 * p * (Planner::block_size(settings.layout) + lanes)) + (8 * n * s * chains);

  const double limit = settings.memory_limit.value_or(available_memory());
  // Holding X'X pays once its set-up costs less than reading X in a few thousand full sweeps.
  const bool gram_pays = p * (n + 200) / 2 < 2000 * n * (s + 5);
  const bool streamed = settings.layout.stream.value_or(
      gram > stream && (gram > largest_gram || !gram_pays || always + latent + gram > limit));
  const double needed = always + latent + (streamed ? stream : gram);
  if (needed > limit) {
    throw MemoryLimitError(message("this fit (", tables.predictors.cols(), " predictors, ",
                                   tables.responses.cols(), " responses, ", settings.chains,
                                   " chains) needs about ", amount(needed), " of memory, but only ",
                                   amount(limit), " may be used"));
  }
  return streamed;
}

}  // namespace bsur
