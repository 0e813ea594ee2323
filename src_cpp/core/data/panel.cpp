#include "data/panel.hpp"

#include <tuple>

namespace bsur {
namespace {

constexpr int largest_group = 64;

/// Single linkage, strongest pairs first, refusing merges beyond `most` members.
std::vector<std::vector<int>> cluster(const Mat& gram, double least_correlation, int most) {
  const auto size = static_cast<int>(gram.cols());
  const Vec unit = gram.diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  std::vector<std::tuple<float, int, int>> links;
  for (int b = 0; b < size; ++b) {
    const auto first = std::ssize(links);
    for (int a = 0; a < b; ++a) {
      const double strength = std::abs(gram(a, b)) * unit[a] * unit[b];
      if (strength > least_correlation) links.emplace_back(static_cast<float>(-strength), a, b);
    }
    if (std::ssize(links) - first > most) {  // Weaker partners could not join anyway.
      std::nth_element(links.begin() + first, links.begin() + first + most, links.end());
      links.resize(first + most);
    }
  }
  std::sort(links.begin(), links.end());
  std::vector<int> label = sequence(size);
  std::vector<std::vector<int>> members(size);
  for (int j = 0; j < size; ++j) members[j] = {j};
  for (const auto& [strength, a, b] : links) {
    const int kept = std::min(label[a], label[b]);
    const int gone = std::max(label[a], label[b]);
    if (kept == gone || length(members[kept]) + length(members[gone]) > most) continue;
    for (const int j : std::exchange(members[gone], {})) {
      label[j] = kept;
      members[kept].push_back(j);
    }
  }
  std::erase_if(members, [](const std::vector<int>& group) { return group.empty(); });
  return members;
}

}  // namespace

Arrangement arrange(const Mat& gram, double least_correlation, int block_size) {
  Arrangement found;
  for (const auto& group : cluster(gram, least_correlation, std::min(largest_group, block_size))) {
    const Range place{length(found.predictors), length(group)};
    if (found.blocks.empty() || found.blocks.back().size + place.size > block_size) {
      found.blocks.push_back({place.begin, 0});
    }
    found.blocks.back().size += place.size;
    found.groups.insert(found.groups.end(), place.size, place);
    found.predictors.insert(found.predictors.end(), group.begin(), group.end());
  }
  return found;
}

void fill_gram(const Design& design, Indices columns, Mat& out, Workers& workers) {
  // Small tiles keep each task short when there are many samples.
  const int tile = design.samples() > 50'000 ? 128 : 256;
  const int tiles = (length(columns) + tile - 1) / tile;
  const auto run = [&](int t) {
    const int first = t * tile;
    return columns.subspan(first, std::min(tile, length(columns) - first));
  };
  workers.all(tiles * tiles, [&](int task) {
    const Index row = task % tiles;
    const Index col = task / tiles;
    if (row < col) return;
    Mat part(run(task % tiles).size(), run(task / tiles).size());
    design.gram(run(task % tiles), run(task / tiles), part);
    out.block(row * tile, col * tile, part.rows(), part.cols()) = part;
    out.block(col * tile, row * tile, part.cols(), part.rows()) = part.transpose();
  });
}

Panel::Panel(const Design& design, int block_size, bool streamed, Workers& workers)
    : streamed_(streamed),
      gram_(padded(streamed ? block_size : design.size()) + lanes, design.size()),
      squares_(Vec::Zero(design.size() + lanes)) {
  arrangement_.predictors = sequence(design.size());
  squares_.head(size()) = design.squares();
  for (int begin = 0; begin < size(); begin += block_size) {
    const Range place{begin, std::min(block_size, size() - begin)};
    arrangement_.blocks.push_back(place);
    arrangement_.groups.insert(arrangement_.groups.end(), place.size, place);
  }
  if (!streamed) {
    gram_.bottomRows(gram_.rows() - size()).setZero();
    fill_gram(design, predictors(), gram_, workers);
    return;
  }
  workers.all(blocks(), [&](int index) {
    const auto [begin, count] = arrangement_.blocks[index];
    const Indices run = predictors().subspan(begin, count);
    gram_.middleCols(begin, count).setZero();
    design.gram(run, run, gram_.block(0, begin, count, count));
  });
}

Panel::Panel(Arrangement arrangement, const Mat& gram)
    : arrangement_(std::move(arrangement)),
      gram_(Mat::Zero(padded(size()) + lanes, size())),
      squares_(Vec::Zero(size() + lanes)) {
  gram_.topRows(size()) = gram;
  squares_.head(size()) = gram.diagonal();
}

Block Panel::block(int index) const {
  const auto [begin, count] = arrangement_.blocks[index];
  return {.predictors = predictors().subspan(begin, count),
          .gram = &gram_(streamed_ ? 0 : begin, begin),
          .stride = gram_.rows(),
          .squares = &squares_[begin],
          .groups = &arrangement_.groups[begin],
          .begin = begin};
}

}  // namespace bsur
