#include "glm/chain.hpp"

namespace bsur {
namespace {

constexpr double wanted_acceptance = 0.5;
constexpr double stiffness_gain = 0.1;

// The bounds on the mean of the log stiffness.
constexpr double least_log_stiffness = -1;
constexpr double most_log_stiffness = 10;

}  // namespace

GlmChain::GlmChain(const GlmProblem& problem, const Model& model,
                   std::unique_ptr<SelectionPrior> prior, Random random, int chains)
    : problem_(&problem),
      chains_(chains),
      random_(random),
      prior_(std::move(prior)),
      slab_(model.slab, problem.outcome.information(), random_, model.wide),
      eta_(problem.outcome.baseline()),
      record_(problem.p(), 1, chains, 0),
      eta_sum_(Eigen::ArrayXd::Zero(eta_.size())) {
  for (const int term : sequence(problem.terms(), problem.p())) {
    effects_.push_back({.row = term, .component = Slab::wide_component});
  }
}

void GlmChain::forget() {
  record_ = Record(problem_->p(), 1, chains_, record_.stage + 1);
  eta_sum_.setZero();
}

void GlmChain::advance(const Surrogate& surrogate, Mode mode, Index iterations,
                       const Workers& workers) {
  error_ = surrogate.error(eta_);
  Eigen::ArrayXf inclusion = Eigen::ArrayXf::Zero(problem_->p());
  Mat traces = Mat::Zero(Record::series, length(readings()));
  for (Index i = 0; i < iterations; ++i) {
    for (int part = 0; part < problem_->parts(); ++part) {
      if (workers.stopped()) return;
      const bool accepted = step(surrogate, part, mode == Mode::approach);
      if (mode != Mode::tune) continue;
      log_stiffness_ += stiffness_gain * (wanted_acceptance - (accepted ? 1 : 0));
      log_stiffness_ = std::clamp(log_stiffness_, least_log_stiffness, most_log_stiffness);
    }
    update_priors();
    observe(inclusion, traces);
  }
  const auto count = static_cast<double>(iterations);
  record_.inclusion.add(count, inclusion / static_cast<float>(count));
  record_.edges.add(count, {});
  record_.traces.add(count, traces.reshaped() / count);
}

/// The block is the part, forwards or backwards, and then the effects outside it. Those cannot
/// leave, so the step does not change which block it would choose.
int GlmChain::lay_out(const Surrogate& surrogate, int part, double stiffness) {
  const GlmProblem& problem = *problem_;
  columns_ = problem.members(part);
  const int members = length(columns_);
  const int free = members - problem.terms();
  std::vector<int> outside;
  for (const Effect& e : effects_) {
    if (!problem.holds(part, e.row)) outside.push_back(e.row);
  }
  const int extra = length(outside);
  const int size = members + extra;

  Mat right(eta_.size(), 1 + extra);
  right.col(0) = surrogate.gradient(eta_) / stiffness;
  if (stiffness > 1) {
    const Eigen::ArrayXd sd = ((stiffness - 1) * surrogate.weights()).sqrt() / stiffness;
    for (Index i = 0; i < sd.size(); ++i) right(i, 0) += sd[i] * random_.normal();
  }
  const Mat others = problem.columns(Eigen::all, outside);
  right.rightCols(extra) = surrogate.weights().matrix().asDiagonal() * others;
  Mat cross(size, 1 + extra);
  cross.topRows(members) = problem.cross(part, right);
  cross.bottomRows(extra).noalias() = others.transpose() * right;

  gram_.setZero(padded(size) + lanes, size);
  gram_.topLeftCorner(members, members) = surrogate.gram(part);
  gram_.topRightCorner(size, extra) = cross.rightCols(extra);
  gram_.middleRows(members, extra) = cross.rightCols(extra).transpose();
  scores_.setZero(gram_.rows());
  scores_.head(size) = cross.col(0);
  columns_.insert(columns_.end(), outside.begin(), outside.end());
  if (random_.below(2) == 1) {
    std::reverse(columns_.begin(), columns_.begin() + free);
    scores_.head(free).reverseInPlace();
    gram_.topRows(free).colwise().reverseInPlace();
    gram_.leftCols(free).rowwise().reverseInPlace();
  }
  squares_.setZero(gram_.rows());
  squares_.head(size) = gram_.diagonal();
  return free;
}

/// Far in a tail that the surrogate misses, only very short steps are accepted, so some always are.
double GlmChain::draw_stiffness() {
  const double spread = random_.below(8) == 0 ? 6 * random_.uniform() : random_.normal();
  return std::exp(std::max(0.0, log_stiffness_ + spread));
}

bool GlmChain::step(const Surrogate& surrogate, int part, bool always_accept) {
  const double stiffness = always_accept ? 1 : draw_stiffness();
  const int free = lay_out(surrogate, part, stiffness);
  if (length(columns_) > capacity_) line_ = Line(capacity_ = length(columns_) + (2 * lanes));

  // The line asks for the odds of every place, so the terms pose as predictor 0. They go unused.
  std::vector<int> predictors = columns_;
  std::fill_n(predictors.begin() + free, problem_->terms(), 0);
  const std::vector<Range> groups(columns_.size(), {0, free});
  const Block block{predictors, gram_.data(), gram_.rows(), squares_.data(), groups.data()};
  Effects placed = effects_;
  for (Effect& e : placed) {
    e.row = static_cast<int>(std::ranges::find(columns_, e.row) - columns_.begin());
  }
  const Precision precision(Vec::Constant(1, stiffness));
  Effects proposal =
      line_.propose(block, free, placed, scores_, {precision, slab_, *prior_, random_});

  Eigen::ArrayXd eta = problem_->outcome.baseline();
  for (Effect& e : proposal) {
    e.row = columns_[e.row];
    eta += e.value * problem_->columns.col(e.row).array();
  }
  const double error = surrogate.error(eta);
  if (!always_accept && !random_.accept(error - error_)) {
    flip(proposal);
    flip(effects_);
    return false;
  }
  effects_ = std::move(proposal);
  eta_ = std::move(eta);
  error_ = error;
  return true;
}

void GlmChain::flip(const Effects& effects) {
  for (const Effect& e : effects) {
    if (e.row < problem_->p()) prior_->flip({e.row, 0});
  }
}

Effects GlmChain::predictor_effects() const {
  Effects found = effects_;
  std::erase_if(found, [&](const Effect& e) { return e.row >= problem_->p(); });
  return found;
}

void GlmChain::update_priors() {
  for (Effect& e : effects_) slab_.draw_component(e, random_);
  slab_.update(predictor_effects(), random_);
  prior_->update(random_);
}

Readings GlmChain::readings() const {
  Readings found;
  slab_.read(found);
  prior_->read(found);
  found.push_back({"model_size", -1, static_cast<double>(prior_->size()), false});
  return found;
}

void GlmChain::observe(Eigen::ArrayXf& inclusion, Mat& traces) {
  Draw draw{predictor_effects(), {}, {}, {}, {}};
  for (const Effect& e : draw.effects) {
    inclusion[e.row] += 1;
    record_.coef(e.row, 0) += e.value;
    record_.coef_square(e.row, 0) += e.value * e.value;
  }
  for (const Reading& reading : readings()) {
    const double value = reading.value;
    const double compared = reading.positive ? std::log(value) : value;
    auto sums = traces.col(length(draw.readings));
    sums[Record::value] += value;
    sums[Record::value_square] += value * value;
    sums[Record::compared] += compared;
    sums[Record::compared_square] += compared * compared;
    draw.readings.push_back(value);
  }
  if (record_.draws.wants(record_.iterations)) record_.draws.keep(std::move(draw));
  ++record_.iterations;
  eta_sum_ += eta_;
}

}  // namespace bsur
