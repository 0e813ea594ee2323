// Reads the caller's table, of any element type and layout, as doubles.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

class Columns {
 public:
  /// `role` names the table in messages. A table without columns fits any number of samples.
  Columns(Table table, std::string role);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] int cols() const { return length(places_); }

  /// For example "Y column 'height'".
  [[nodiscard]] std::string describe(int column) const;

  /// Fills `out` from the rows that begin at `first`.
  void read(Indices columns, Index first, MatRef out) const;
  [[nodiscard]] Mat read_all() const;

 private:
  struct Place {
    int part;
    int column;
  };

  Table table_;
  std::string role_;
  Index rows_ = 0;
  std::vector<Place> places_;
};

}  // namespace bsur
