// Fits the default model to two text files of numbers, which have a sample per line.
//
//     fit_files X.txt Y.txt SEED
//
// It prints "draw predictor response coefficient" for each effect in each kept draw. Ctrl-C ends
// the run early, with the draws so far.
#include <bsur/bsur.hpp>
#include <csignal>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

volatile std::sig_atomic_t interrupted = 0;

/// The program's own storage, row after row. The core reads it in place.
struct Rows {
  explicit Rows(const std::string& path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line); ++rows) {
      std::istringstream fields(line);
      for (double value = 0; fields >> value;) values.push_back(value);
      if (rows == 0) cols = std::ssize(values);
      if (!fields.eof() || std::ssize(values) != (rows + 1) * cols) {
        throw std::runtime_error(path + ": cannot read line " + std::to_string(rows + 1));
      }
    }
    if (values.empty()) throw std::runtime_error(path + " is missing or empty");
  }

  bsur::MatrixView view() const {
    return {values.data(), bsur::Scalar::float64, rows, cols, cols, 1};
  }

  std::vector<double> values;
  bsur::Index rows = 0;
  bsur::Index cols = 0;
};

bsur::Result fit(const Rows& x, const Rows& y, std::uint64_t seed) {
  bsur::Data data;
  data.predictors.parts = {x.view()};
  data.responses.parts = {y.view()};
  bsur::Settings settings;
  settings.seed = seed;
  bsur::Run run;
  run.on_progress = [](const bsur::Progress& at) {
    std::cerr << static_cast<int>(100 * at.fraction) << "% \r";
    return interrupted == 0;
  };
  std::signal(SIGINT, [](int) { interrupted = 1; });
  return bsur::fit(data, bsur::Model(), settings, run);
}

void print(const bsur::SparseDraws& coef) {
  std::cout.precision(17);
  for (std::size_t draw = 0; draw + 1 < coef.start.size(); ++draw) {
    for (auto i = coef.start[draw]; i < coef.start[draw + 1]; ++i) {
      std::cout << draw << ' ' << coef.row[i] << ' ' << coef.col[i] << ' ' << coef.value[i] << '\n';
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: fit_files X.txt Y.txt SEED\n";
    return 2;
  }
  try {
    const Rows x(arguments[1]);
    const Rows y(arguments[2]);
    const bsur::Result result = fit(x, y, std::stoull(arguments[3]));
    print(result.draws.coef);
    std::cerr << (result.converged ? "converged" : "not converged") << " after "
              << result.iterations << " iterations, with " << bsur::vector_level() << " code\n";
  } catch (const std::exception& error) {
    std::cerr << "fit_files: " << error.what() << '\n';
    return 1;
  }
}
