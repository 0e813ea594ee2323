#include "l0/window.hpp"

namespace bsur::l0 {

std::vector<int> Window::open(Indices candidates, Indices support) {
  std::vector<int> predictors(candidates.begin(), candidates.end());
  std::vector<int> places;
  for (const int j : support) {
    places.push_back(static_cast<int>(std::ranges::find(predictors, j) - predictors.begin()));
    if (places.back() == length(predictors)) predictors.push_back(j);
  }
  candidates_ = length(candidates);
  if (predictors != predictors_) {
    predictors_ = std::move(predictors);
    const int span = padded(size());
    cross_ = squares_ = Vec::Zero(span);
    cross_.head(size()) = problem_.cross(predictors_, 0) / problem_.responses.values.norm();
    squares_.head(size()) = problem_.design.squares()(predictors_);
    if (gram_.rows() < span) gram_.resize(span, span);
    fetched_.assign(size(), false);
  }
  fetch(places);
  return places;
}

void Window::fetch(Indices places) {
  std::vector<int> missing;
  for (const int place : places) {
    if (!fetched_[place]) missing.push_back(place);
    fetched_[place] = true;
  }
  for (const Indices run : runs_of(missing, 64)) {
    std::vector<int> wanted;
    for (const int place : run) wanted.push_back(predictors_[place]);
    Mat found(size(), length(run));
    problem_.gram(predictors_, wanted, found);
    for (int i = 0; i < length(run); ++i) {
      gram_.col(run[i]).head(size()) = found.col(i);
      gram_.col(run[i]).tail(gram_.rows() - size()).setZero();
    }
  }
}

Block Window::block() const {
  return {.predictors = predictors_,
          .gram = gram_.data(),
          .stride = gram_.rows(),
          .squares = squares_.data()};
}

std::vector<Indices> runs_of(Indices predictors, int width) {
  std::vector<Indices> runs;
  for (int first = 0; first < length(predictors); first += width) {
    runs.push_back(predictors.subspan(first, std::min(width, length(predictors) - first)));
  }
  return runs;
}

}  // namespace bsur::l0
