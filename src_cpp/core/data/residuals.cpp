#include "data/residuals.hpp"

namespace bsur {
namespace {

/// Adds each effect, whose row is a place in the panel, to its block.
void distribute(const Panel& panel, const Effects& effects, std::vector<Effects>& blocks) {
  const std::vector<int> indices = sequence(panel.blocks());
  for (Effect effect : effects) {
    const auto before = [&](int b) { return panel.block(b).begin <= effect.row; };
    const int block = *(std::partition_point(indices.begin(), indices.end(), before) - 1);
    effect.row -= panel.block(block).begin;
    blocks[block].push_back(effect);
  }
}

/// X'U = X'Y - X'X B: nothing depends on the number of samples.
class GramScores {
 public:
  void load(const Panel& panel, const Mat& cross, const std::vector<Effects>& blocks, int index,
            Mat& out) {
    const Block target = panel.block(index);
    sums_.resize(cross.cols());
    for (int k = 0; k < cross.cols(); ++k) {
      sums_[k].clear();
      sums_[k].add(&cross(target.begin, k), 1);
    }
    for (int b = 0; b < panel.blocks(); ++b) {
      const int begin = panel.block(b).begin;
      for (const Effect& e : blocks[b]) {
        sums_[e.response].add(&panel.gram()(target.begin, begin + e.row), -e.value);
      }
    }
    for (int k = 0; k < cross.cols(); ++k) sums_[k].write(&out(0, k), target.size());
  }

 private:
  std::vector<Combination> sums_;
};

class PanelResiduals final : public Residuals {
 public:
  /// `scores` is X'U for the panel's predictors.
  PanelResiduals(const Panel& panel, const Effects& effects, const Mat& scores)
      : Residuals(panel, effects), cross_(Mat::Zero(panel.gram().rows(), scores.cols())) {
    cross_.topRows(panel.size()) = scores;
    for (const Effect& e : effects) cross_.col(e.response) += e.value * panel.gram().col(e.row);
  }

  void load(int block, Mat& out) override { scores_.load(panel_, cross_, blocks_, block, out); }

 private:
  Mat cross_;  ///< X'(Y - the fit of the predictors outside the panel)
  GramScores scores_;
};

class GramResiduals final : public AllResiduals {
 public:
  GramResiduals(const Problem& problem, const Effects& effects)
      : AllResiduals(problem.everything, effects), problem_(problem) {}

  void load(int block, Mat& out) override {
    scores_.load(panel_, problem_.cross, blocks_, block, out);
  }

  [[nodiscard]] Mat scores(Indices predictors) const override {
    Mat found = problem_.cross(predictors, Eigen::all);
    Effects effects;
    list(effects);
    for (const Effect& e : effects) {
      found.col(e.response) -= e.value * panel_.gram().col(e.row)(predictors);
    }
    return found;
  }

  /// U'U = Y'Y - B'(X'Y + X'U), of which only the symmetric part is used.
  [[nodiscard]] Mat products() const override {
    Effects effects;
    list(effects);
    std::vector<int> rows;
    for (const Effect& e : effects) rows.push_back(e.row);
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    const Mat sums = (scores(rows) + problem_.cross(rows, Eigen::all)).transpose();
    Mat found = problem_.responses.products;
    for (const Effect& e : effects) {
      const auto place = std::lower_bound(rows.begin(), rows.end(), e.row) - rows.begin();
      found.col(e.response) -= e.value * sums.col(place);
    }
    return found;
  }

 private:
  const Problem& problem_;
  GramScores scores_;
};

}  // namespace

Residuals::Residuals(const Panel& panel, const Effects& effects)
    : panel_(panel), blocks_(panel.blocks()) {
  distribute(panel, effects, blocks_);
}

void Residuals::list(Effects& out) const {
  for (int b = 0; b < panel_.blocks(); ++b) {
    const Indices predictors = panel_.block(b).predictors;
    for (Effect effect : blocks_[b]) {
      effect.row = predictors[effect.row];
      out.push_back(effect);
    }
  }
}

std::unique_ptr<Residuals> AllResiduals::lend(const Panel& inner) {
  const Mat inner_scores = scores(inner.predictors());
  std::vector<int> place(panel_.size(), -1);
  for (int i = 0; i < inner.size(); ++i) place[inner.predictors()[i]] = i;
  Effects inside;
  for (int b = 0; b < panel_.blocks(); ++b) {
    const int begin = panel_.block(b).begin;
    std::erase_if(blocks_[b], [&](Effect effect) {
      effect.row = place[begin + effect.row];
      if (effect.row >= 0) inside.push_back(effect);
      return effect.row >= 0;
    });
  }
  auto borrower = std::make_unique<PanelResiduals>(inner, inside, inner_scores);
  lent_.clear();
  borrower->list(lent_);
  return borrower;
}

void AllResiduals::reclaim(const Residuals& inner) {
  Effects changes;
  inner.list(changes);
  distribute(panel_, changes, blocks_);
  for (Effect effect : lent_) {
    effect.value = -effect.value;
    changes.push_back(effect);
  }
  shift(changes);
}

RowResiduals::RowResiduals(const Problem& problem, const Effects& effects, Mat responses)
    : AllResiduals(problem.everything, effects),
      design_(problem.design),
      values_(std::move(responses)) {
  RowResiduals::shift(effects);
}

void RowResiduals::load(int index, Mat& out) {
  const Block block = panel_.block(index);
  design_.quick_cross(block.predictors, values_, out.topRows(block.size()));
  out.middleRows(block.size(), padded(block.size()) - block.size()).setZero();
}

void RowResiduals::changed(int block, const Effects& changes) {
  Effects global = changes;
  for (Effect& e : global) e.row += panel_.block(block).begin;
  shift(global);
}

Mat RowResiduals::scores(Indices predictors) const {
  Mat found(predictors.size(), values_.cols());
  design_.quick_cross(predictors, values_, found);
  return found;
}

Mat RowResiduals::products() const { return values_.transpose() * values_; }

void RowResiduals::assign(const Effects& effects) {
  for (Effects& block : blocks_) block.clear();
  distribute(panel_, effects, blocks_);
}

void RowResiduals::shift(const Effects& changes) {
  Effects sorted = changes;
  std::stable_sort(sorted.begin(), sorted.end(), [](const Effect& a, const Effect& b) {
    return std::pair(a.row, a.response) < std::pair(b.row, b.response);
  });
  Vec column;
  double change = 0;
  for (int i = 0; i < length(sorted); ++i) {
    const Effect& e = sorted[i];
    if (i == 0 || e.row != sorted[i - 1].row) column = design_.column(e.row);
    change += e.value;
    if (i + 1 < length(sorted) && sorted[i + 1].row == e.row &&
        sorted[i + 1].response == e.response)
      continue;
    values_.col(e.response) -= std::exchange(change, 0) * column;
  }
}

std::unique_ptr<AllResiduals> gram_residuals(const Problem& problem, const Effects& effects) {
  return std::make_unique<GramResiduals>(problem, effects);
}

}  // namespace bsur
