"""Properties that must hold for any input, on derandomised examples."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from wrapper_cases import short_fit, study

import bsur
from bsur._cli.reading import read_table
from bsur._cli.source import Source
from bsur._findings.selection import control_fdr
from bsur._tables.alignment import align_samples
from bsur._tables.conversion import as_table

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
X, Y, _ = study(20)

scalars = st.none() | st.booleans() | st.integers(-3, 9) | st.floats() | st.text(max_size=2)
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner), max_leaves=8
)


def assert_sound_or_refused(*data, **options):
    try:
        fit = short_fit(*data, draws=10, tune=10, **options)
    except (TypeError, ValueError) as error:
        message = str(error)
    else:
        for table in (fit.pip, fit.edge_prob):
            assert ((table >= 0) & (table <= 1)).all(axis=None)
        assert np.isfinite(fit.coef).all(axis=None)
        message = fit.summary()
    assert message
    assert "incompatible" not in message  # pybind11's complaint about a signature.


@quick
@given(st.data(), st.integers(0, 7), st.integers(0, 4), st.integers(0, 3), st.integers(0, 2))
def test_tiny_degenerate_data_fit_or_are_refused(data, n, p, s, q):
    entries = st.sampled_from([0.0, 1.0, 2.0, -1.5, 1e-8, 1e8])
    tables = [
        data.draw(arrays(float, (n, k), elements=entries, fill=st.nothing())) for k in (p, s, q)
    ]
    assert_sound_or_refused(*tables)


@quick
@given(st.sampled_from([bsur.Hotspot, bsur.BetaBernoulli, bsur.Bernoulli, bsur.MRF]), anything)
def test_any_selection_argument_fits_or_is_refused(prior, value):
    assert_sound_or_refused(X, Y, selection=prior(value))


@quick
@given(st.sampled_from(["nu", "tau", "eta", "graph"]), anything)
def test_any_covariance_argument_fits_or_is_refused(name, value):
    assert_sound_or_refused(X, Y, covariance=bsur.Sparse(**{name: value}))


@quick
@given(st.lists(st.integers(0, 20).map(lambda k: k / 20), max_size=20), st.floats(0, 0.5))
def test_selection_is_the_largest_threshold_set_within_the_rate(values, fdr):
    prob = np.array(values)
    sets = [np.flatnonzero(prob >= cut) for cut in values if cut >= 0.5]
    allowed = [found for found in sets if np.mean(1 - prob[found]) <= fdr + 1e-12]
    assert sorted(control_fdr(prob, fdr)[0]) == list(max(allowed, key=len, default=[]))


@quick
@given(st.lists(st.sets(st.sampled_from("abcdef")), min_size=2, max_size=3), st.randoms())
def test_aligned_rows_belong_to_the_same_sample(id_sets, random):
    orders = [random.sample([*sorted(ids), "z"], len(ids) + 1) for ids in id_sets]
    tables = [
        as_table(f"table {i}", pd.Series([ord(name) for name in order], order))
        for i, order in enumerate(orders)
    ]
    aligned, ids = align_samples(tables, "inner")
    assert set(ids) == set.intersection(*id_sets) | {"z"}
    for table in aligned:
        ((_, block),) = table.blocks()
        assert block[:, 0].tolist() == [ord(name) for name in ids]


@quick
@given(
    arrays(float, (3, 2), elements=st.floats(allow_nan=False, allow_infinity=False)),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
)
def test_files_give_back_the_exact_numbers(tmp_path_factory, values, separator, decimal):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    table = pd.DataFrame(values, pd.Index(["a", "b c", "d,e"], name="id"), ["x", "y;z"])
    table.to_csv(path, sep=separator, decimal=decimal)
    read = read_table(Source("y", path, decimal=decimal)).table
    pd.testing.assert_frame_equal(read, table, check_exact=True)
