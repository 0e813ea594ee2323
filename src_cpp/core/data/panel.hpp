// A set of predictors that is swept together, cut into blocks, with the part of X'X it needs.
#pragma once

#include "data/design.hpp"

namespace bsur {

struct Range {
  int begin = 0;
  int size = 0;
  [[nodiscard]] int end() const { return begin + size; }
  void transfer(auto& io) { io(begin, size); }
};

/// Effects move within a group, and a block's coefficients are integrated out together.
struct Arrangement {
  std::vector<int> predictors;
  std::vector<Range> blocks;  ///< Consecutive places in `predictors`.
  std::vector<Range> groups;  ///< For each place, its group; groups do not span blocks.

  void transfer(auto& io) { io(predictors, blocks, groups); }
};

/// What the moves see of one block. Columns of the Gram matrix can be read to padded(size).
struct Block {
  Indices predictors;
  const double* gram = nullptr;
  Index stride = 0;
  const double* squares = nullptr;
  const Range* groups = nullptr;
  int begin = 0;

  [[nodiscard]] int size() const { return length(predictors); }
  [[nodiscard]] const double* gram_column(int j) const { return gram + (j * stride); }
  [[nodiscard]] Range group(int j) const { return {groups[j].begin - begin, groups[j].size}; }
};

class Panel {
 public:
  /// All predictors in their own order. A streamed panel holds X'X within its blocks only.
  Panel(const Design& design, int block_size, bool streamed, Workers& workers);

  /// Some predictors, with their whole Gram matrix.
  Panel(Arrangement arrangement, const Mat& gram);

  [[nodiscard]] int size() const { return length(arrangement_.predictors); }
  [[nodiscard]] int blocks() const { return length(arrangement_.blocks); }
  [[nodiscard]] Indices predictors() const { return arrangement_.predictors; }
  [[nodiscard]] bool streamed() const { return streamed_; }
  [[nodiscard]] Block block(int index) const;

  /// X'X with rows of padding below it. Not for a streamed panel.
  [[nodiscard]] const Mat& gram() const { return gram_; }

 private:
  Arrangement arrangement_;
  bool streamed_ = false;
  Mat gram_;
  Vec squares_;
};

/// Gathers correlated predictors into groups and packs the groups into blocks. Places in the
/// result refer to the rows of `gram`.
Arrangement arrange(const Mat& gram, double least_correlation, int block_size);

/// X[:, columns]' X[:, columns] into the top of `out`, computing each pair once.
void fill_gram(const Design& design, Indices columns, Mat& out, Workers& workers);

}  // namespace bsur
