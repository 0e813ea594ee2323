#include "data/dependence.hpp"

#include "numeric/require.hpp"
#include "numeric/whitener.hpp"

namespace bsur {
namespace {

/// A column that keeps less than this share of its variance is a combination of the others.
constexpr double dependent_share = 1e-12;

/// On a part of the rows, discrete responses can agree by chance unless this many are to spare.
constexpr double spare_rows = 8;

struct DependenceSearch {
  const Columns& table;
  const Mat& values;
  const std::vector<std::vector<int>>& gaps;
  const Mat& basis;
  double samples;

  /// The products of responses on the rows that have them all, and those rows' degrees of freedom.
  [[nodiscard]] std::pair<Mat, double> products(Indices members) const {
    Vec kept = Vec::Ones(values.rows());
    for (const int k : members) kept(gaps[k]).setZero();
    Mat y = kept.asDiagonal() * values(Eigen::all, members);
    if (kept.minCoeff() > 0)
      return {y.transpose() * y, samples - static_cast<double>(basis.cols())};
    const Mat terms = kept.asDiagonal() * basis;
    const Whitener whitener(terms.transpose() * terms);
    y -= terms * whitener.solve(terms.transpose() * y);
    return {y.transpose() * y,
            kept.sum() - static_cast<double>(whitener.range.cols()) - spare_rows};
  }

  [[noreturn]] void refuse(Indices members) const {
    std::string others;
    for (int i = 0; i + 1 < length(members) && others.size() < 300; ++i) {
      others += (i == 0 ? "" : ", ") + table.describe(members[i]);
    }
    throw InputError(message(table.describe(members.back()), " is a ",
                             length(members) == 2 ? "copy" : "linear combination", " of ", others,
                             ", up to units and covariates; linearly dependent responses make the "
                             "likelihood unbounded, so drop one"));
  }

  /// The first member that depends on earlier ones, after those that it depends on.
  [[nodiscard]] std::vector<int> first_dependent(Indices members, const Mat& sums) const {
    Square storage;
    const Vec unit = sums.diagonal().cwiseMax(1e-20).cwiseSqrt().cwiseInverse();
    auto factor = storage.sized(length(members)) = unit.asDiagonal() * sums * unit.asDiagonal();
    cholesky(factor);
    std::vector<int> found;
    for (int k = 0; k < length(members) && found.empty(); ++k) {
      if (factor(k, k) * factor(k, k) > dependent_share && sums(k, k) > 1e-20) continue;
      Vec weights = factor.row(k).head(k);
      solve_upper(factor, weights.data(), k);
      for (int l = 0; l < k; ++l) {
        if (std::abs(weights[l]) > 1e-5) found.push_back(members[l]);
      }
      found.push_back(members[k]);
    }
    return found;
  }

  /// With scattered gaps few rows are complete, so each response is also tried with as many of its
  /// closest partners, by partial correlation, as leave enough rows.
  void check_neighbourhoods(const Mat& products) const {
    constexpr int most_partners = 12;
    const int s = table.cols();
    const Vec unit = products.diagonal().cwiseSqrt().cwiseInverse();
    Square storage;
    auto factor = storage.sized(s) = unit.asDiagonal() * products * unit.asDiagonal();
    factor.diagonal().array() += 0.01;
    cholesky(factor);
    Mat precision = Mat::Identity(s, s);
    for (int k = 0; k < s; ++k) {
      solve_lower(factor, &precision(0, k));
      solve_upper(factor, &precision(0, k), s);
    }
    for (int k = 0; k < s; ++k) {
      const std::vector<int> order =
          ranking(precision.col(k).cwiseAbs2().cwiseQuotient(precision.diagonal()));
      std::vector<int> members;
      Vec kept = Vec::Ones(values.rows());
      for (const int l : order) {
        kept(gaps[l]).setZero();
        const auto needed = static_cast<double>(length(members) + 1 + basis.cols()) + spare_rows;
        if (length(members) > most_partners || kept.sum() < needed) break;
        members.push_back(l);
      }
      std::sort(members.begin(), members.end());
      check(members);
    }
  }

  /// A dependence seen on the complete rows counts if it holds on all rows that its members share.
  void check(std::vector<int> members) const {
    while (length(members) > 1) {
      const auto [sums, freedom] = products(members);
      if (length(members) > freedom) {  // Those with the most gaps make room.
        const auto fewer_gaps = [&](int a, int b) { return gaps[a].size() < gaps[b].size(); };
        for (int drop = 1 + (length(members) / 8); drop > 0; --drop) {
          const auto worst = std::max_element(members.begin(), members.end(), fewer_gaps);
          if (gaps[*worst].empty()) return;
          members.erase(worst);
        }
        continue;
      }
      const std::vector<int> suspects = first_dependent(members, sums);
      if (suspects.empty()) return;
      if (suspects == members) refuse(members);
      check(suspects);
      std::erase(members, suspects.back());
    }
  }
};

}  // namespace

void require_independent(const Columns& table, const Mat& values,
                         const std::vector<std::vector<int>>& gaps, const Mat& basis,
                         double samples) {
  const DependenceSearch search{table, values, gaps, basis, samples};
  const Mat products = values.transpose() * values;
  // Entry (k, l) is k's sum of squares on the rows that l has.
  Mat shared = products.diagonal().replicate(1, table.cols());
  for (int l = 0; l < table.cols(); ++l) {
    shared.col(l) -= values(gaps[l], Eigen::all).colwise().squaredNorm().transpose();
  }
  for (int k = 0; k < table.cols(); ++k) {
    for (int l = 0; l < k; ++l) {
      const double close = gaps[k] == gaps[l] ? 1 - 1e-9 : 0.9;
      if (products(k, l) * products(k, l) > close * shared(k, l) * shared(l, k))
        search.check({l, k});
    }
  }
  search.check(sequence(table.cols()));
  if (std::ranges::any_of(gaps, [](const auto& rows) { return !rows.empty(); }))
    search.check_neighbourhoods(products);
}

}  // namespace bsur
