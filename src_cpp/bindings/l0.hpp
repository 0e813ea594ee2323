// Block L0 for Python.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "bsur/l0.hpp"
#include "results.hpp"

namespace bsur::python {

inline py::dict to_python(L0Result r) {
  py::list blocks;
  for (const L0Block& b : r.blocks) {
    blocks.append(py::dict("predictors"_a = b.predictors, "selected"_a = b.selected,
                           "expected"_a = b.expected, "penalty"_a = b.penalty,
                           "smallest_signal"_a = b.smallest_signal));
  }
  return py::dict("support"_a = to_python(std::move(r.support)),
                  "coef"_a = to_python(std::move(r.coef)), "intercept"_a = r.intercept,
                  "noise_sd"_a = r.noise_sd, "score"_a = r.score, "blocks"_a = blocks,
                  "pilot_pip"_a = to_python(std::move(r.pilot_pip)), "max_size"_a = r.max_size,
                  "at_cap"_a = r.at_cap, "perfect_fit"_a = r.perfect_fit);
}

/// Runs without the GIL. What a signal handler raises, as for Ctrl-C, ends the search.
inline py::dict run_block_l0(const HeldTable& predictors, const HeldTable& response,
                             std::vector<std::string> samples, const Flat<int>& blocks,
                             Penalty penalty, std::optional<Index> max_size, std::uint64_t seed,
                             const L0Effort& effort) {
  const auto check_signals = [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return true;
  };
  const std::vector<int> labels = to_vector(blocks);
  L0Result result;
  {
    const py::gil_scoped_release no_gil;
    Data data;
    data.predictors = predictors.table;
    data.responses = response.table;
    data.sample_names = std::move(samples);
    result = block_l0(std::move(data), labels,
                      {std::move(penalty), max_size, seed, effort, check_signals});
  }
  return to_python(std::move(result));
}

inline void bind_l0(py::module_& m) {
  const py::module_local local;
  py::enum_<PenaltyRule>(m, "PenaltyRule", local)
      .value("adaptive", PenaltyRule::adaptive)
      .value("eb", PenaltyRule::eb)
      .value("bic", PenaltyRule::bic)
      .value("ebic", PenaltyRule::ebic);
  const L0Effort usual;
  py::class_<L0Effort>(m, "L0Effort", local)
      .def(py::init<int, std::optional<int>, int>(), "enumerated"_a = usual.enumerated,
           "window"_a = usual.window, "sweeps"_a = usual.sweeps);
  m.def("block_l0", &run_block_l0, "predictors"_a, "response"_a, "sample_names"_a, "blocks"_a,
        "penalty"_a, "max_size"_a, "seed"_a, "effort"_a);
}

}  // namespace bsur::python
