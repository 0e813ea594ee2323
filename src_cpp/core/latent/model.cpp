#include "latent/model.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// Above this share of gaps, imputed values would hold a response's effects in place.
constexpr double many_gaps = 0.2;

/// The most responses of a row that are imputed together.
constexpr int most_together = 32;

Term grouping(const RandomEffect& effect, const Samples& samples, const Problem& problem) {
  const std::vector<int> levels(effect.level.begin(), effect.level.end());
  const auto [lowest, highest] = std::minmax_element(levels.begin(), levels.end());
  require(length(levels) == samples.rows() && *lowest >= 0 && *highest < length(levels),
          "the random effect '", effect.name, "' needs a level, from 0 up, for every row");
  return {sequence(length(levels)), levels, samples.roots, problem};
}

Term kinship(const RandomEffect& effect, const Samples& samples, const Problem& problem,
             Workers& workers) {
  const Columns table(effect.design, "the random effect '" + effect.name + "'");
  require(table.cols() > 0 && table.rows() == samples.rows(), "the random effect '", effect.name,
          "' needs levels or columns, with a row per sample");
  Mat columns = table.read_all();
  for (int j = 0; j < table.cols(); ++j) samples.require_finite(table, j, 0, columns.col(j));
  columns = samples.roots.asDiagonal() * columns;
  return {std::move(columns), problem, workers};
}

}  // namespace

LatentModel::LatentModel(const Tables& tables, const Problem& problem, Workers& workers)
    : specific(tables, problem), gap_uses(problem.s(), -1), problem_(problem) {
  if (problem.p() > 0) add_covariates(workers);
  for (const RandomEffect& effect : tables.random_effects) {
    add_random_effect(effect, tables.samples, workers);
  }
  add_gaps();
}

void LatentModel::add_gaps() {
  const auto& gaps = problem_.responses.gaps;
  const Index n = problem_.design.samples();
  std::vector<int> order = sequence(problem_.s());
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return gaps[a].size() > gaps[b].size(); });
  const int block = problem_.p() == 0 ? 0 : problem_.everything.block(0).size();
  double room = cache_bytes;
  std::map<int, std::vector<std::pair<int, int>>> by_row;
  for (const int k : order) {
    if (gaps[k].empty()) break;
    room -= 12.0 * problem_.p() * padded(block);
    const bool absorbs = length(gaps[k]) > many_gaps * static_cast<double>(n) && room > 0;
    gap_uses[k] = length(uses);
    uses.push_back({Use::gaps, length(terms), k, absorbs, {}, {}, {}});
    terms.emplace_back(gaps[k], sequence(length(gaps[k])), Vec::Ones(n), problem_);
    for (int place = 0; place < length(gaps[k]); ++place)
      by_row[gaps[k][place]].emplace_back(k, place);
  }
  std::map<std::vector<int>, GapPattern> found;
  for (const auto& [row, cells] : by_row) {
    for (int first = 0; first + 1 < length(cells); first += most_together) {
      const int last = std::min(length(cells), first + most_together);
      std::vector<int> responses;
      for (int i = first; i < last; ++i) responses.push_back(cells[i].first);
      GapPattern& pattern = found[responses];
      pattern.responses = responses;
      pattern.rows.push_back(row);
      for (int i = first; i < last; ++i) pattern.places.push_back(cells[i].second);
    }
  }
  for (auto& entry : found) patterns.push_back(std::move(entry.second));
}

void LatentModel::add_covariates(Workers& workers) {
  for (int k = 0; k < problem_.s(); ++k) {
    const Mat directions = specific.free_directions(k);
    if (directions.size() == 0) continue;
    const Mat own = problem_.covariates.specific(Eigen::all, problem_.responses.own[k]);
    uses.push_back({Use::covariates, length(terms), k, true, {}, directions, {}});
    terms.emplace_back(own * directions, problem_, workers);
  }
}

void LatentModel::add_random_effect(const RandomEffect& effect, const Samples& samples,
                                    Workers& workers) {
  terms.push_back(effect.level.empty() ? kinship(effect, samples, problem_, workers)
                                       : grouping(effect, samples, problem_));
  const Term& term = terms.back();
  require(term.norms().minCoeff() > 1e-100 && term.norms().maxCoeff() < 1e100,
          "the random effect '", effect.name, "' has a level or column that is empty or too large");
  Random random(0, 0);
  Vec probe(term.size());
  for (double& entry : probe) entry = random.normal();
  Vec image = Vec::Zero(samples.rows());
  term.add(probe, image);
  require((term.project(image) - term.gram_times(probe)).norm() < 1e-3 * probe.norm(),
          "the columns of the random effect '", effect.name, "' are not orthogonal");
  const Vec spread = term.norms().cwiseAbs2() * (samples.count / term.norms().squaredNorm());
  for (int k = 0; k < problem_.s(); ++k) {
    uses.push_back({Use::random,
                    length(terms) - 1,
                    k,
                    true,
                    spread * problem_.responses.variances[k],
                    {},
                    "variance_" + effect.name});
  }
  levels_ += term.size();
}

LatentState LatentModel::start(Random& random) const {
  LatentState state{specific.start(), {}, Vec(uses.size())};
  for (const Use& use : uses) state.coefficients.emplace_back(Vec::Zero(terms[use.term].size()));
  for (double& variance : state.variances) variance = 0.2 * std::exp(random.normal());
  return state;
}

Mat LatentModel::working_responses(const LatentState& state) const {
  Mat values = problem_.responses.values;
  values.noalias() -= problem_.covariates.specific * specific.as_matrix(state.specific);
  for (int i = 0; i < length(uses); ++i) {
    terms[uses[i].term].add(-state.coefficients[i], values.col(uses[i].response));
  }
  return values;
}

Mat LatentModel::coefficients(const LatentState& state) const {
  const Covariates& covariates = problem_.covariates;
  const Index fixed = covariates.to_coefficients.rows();
  Mat found = Mat::Zero(fixed + levels_, problem_.s());
  if (empty()) return found;
  Mat common = Mat::Zero(covariates.basis.cols(), problem_.s());
  std::vector<Index> next(problem_.s(), fixed);
  for (int i = 0; i < length(uses); ++i) {
    const Term& term = terms[uses[i].term];
    const int k = uses[i].response;
    common.col(k) -= term.common().transpose() * state.coefficients[i];
    if (uses[i].kind != Use::random) continue;
    found.col(k).segment(next[k], term.size()) = state.coefficients[i].cwiseQuotient(term.norms());
    next[k] += term.size();
  }
  found.topRows(fixed) = covariates.to_coefficients * common +
                         covariates.specific_to_coefficients * specific.as_matrix(state.specific);
  return found * problem_.responses.scale.asDiagonal();
}

void LatentModel::read(const LatentState& state, Readings& out) const {
  for (int i = 0; i < length(uses); ++i) {
    const Use& use = uses[i];
    if (use.kind != Use::random) continue;
    const double unit = problem_.responses.scale[use.response] / terms[use.term].norms()[0];
    out.push_back(
        {use.name.c_str(), use.response, state.variances[i] * use.spread[0] * unit * unit, true});
  }
}

std::shared_ptr<const Mat> LatentModel::gram(const Block& block, int term, int rung,
                                             const Shrinkage& shrinkage) const {
  const Key key{block.predictors.data(), term, rung};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto cached = grams_.find(key); cached != grams_.end()) return cached->second;
  }
  const int size = block.size();
  Mat overlaps(terms[term].size(), size);
  auto gram = std::make_shared<Mat>(Mat::Zero(padded(size) + lanes, size + 1));
  for (int j = 0; j < size; ++j) {
    overlaps.col(j) = terms[term].overlap(block.predictors[j]);
    gram->col(j).head(size) = Eigen::Map<const Vec>(block.gram_column(j), size);
  }
  gram->topLeftCorner(size, size).noalias() -= overlaps.transpose() * shrinkage.mean(overlaps);
  for (int j = 0; j < size; ++j) {
    // The ridge covers the rounding in the overlaps, for predictors that the term explains.
    (*gram)(j, size) = (*gram)(j, j) = std::max((*gram)(j, j), 0.0) + (1e-6 * block.squares[j]);
  }
  const std::scoped_lock lock(mutex_);
  if (const double bytes = 8.0 * static_cast<double>(gram->size()); bytes_ + bytes <= cache_bytes) {
    bytes_ += grams_.emplace(key, gram).second ? bytes : 0;
  }
  return gram;
}

void LatentModel::forget_panel() {
  const Indices all = problem_.everything.predictors();
  std::erase_if(grams_, [&](const auto& entry) {
    const int* first = std::get<0>(entry.first);
    const bool own =
        !std::less<>()(first, all.data()) && std::less<>()(first, all.data() + all.size());
    if (!own) bytes_ -= 8.0 * static_cast<double>(entry.second->size());
    return !own;
  });
}

}  // namespace bsur
