// Gathers what a chain sees in one round, and adds it to the chain's record.
#pragma once

#include "moves/tally.hpp"
#include "run/chain.hpp"

namespace bsur {

class Observer {
 public:
  Observer(Chain& chain, const Round& round, Record& record);

  /// Counts a visit to a block of the round's panel, or of all predictors.
  BlockTally visit(const Block& block, bool in_panel);

  EdgeTally& edges() { return edges_; }

  /// Takes note of the state at the end of an iteration.
  void observe();

  /// Adds the round's means to the record's batches.
  void close();

 private:
  struct PanelTally {
    PanelTally(int size, int responses)
        : inclusion(Mat::Zero(size, responses)), visits(Vec::Zero(size)) {}
    Mat inclusion;
    Vec visits;
  };

  void summarize();
  void keep(const Readings& readings);

  Chain& chain_;
  const Round& round_;
  Record& record_;
  int s_;
  double iterations_ = 0;
  PanelTally all_;
  PanelTally panel_;
  EdgeTally edges_;
  Eigen::ArrayXXd traces_;
  Mat inverse_;
};

}  // namespace bsur
