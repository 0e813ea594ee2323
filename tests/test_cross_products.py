"""Statistics from Dask arrays are exact, take one pass in little memory, and give the posterior."""

import tracemalloc
from collections import Counter

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from clusters import client, die_once  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from wrapper_cases import study

import bsur
from bsur._summary_statistics import cross_products as accumulation

X, Y, _ = study()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(accumulation, "_ENTRIES", 1)


def assert_statistics(found, x, y, rtol=1e-12):
    values = np.column_stack([x, y]).astype(float)
    xx, xy, yy = (found[name].to_numpy() for name in ("xx", "xy", "yy"))
    expected = np.cov((values - values[0]).T, ddof=0) * len(values)
    assert found["n"] == len(values)
    np.testing.assert_allclose(np.r_[found["x_mean"], found["y_mean"]], values.mean(axis=0))
    np.testing.assert_allclose(
        np.block([[xx, xy], [xy.T, yy]]), expected, atol=rtol * expected.max()
    )


@given(
    st.integers(1, 70), st.integers(1, 8), st.integers(1, 70), st.sampled_from(["i1", "f4", "?"])
)
@settings(max_examples=15, deadline=None, derandomize=True)
def test_chunks_and_types_make_no_difference(rows, columns, y_rows, dtype):
    x, y = (60 * X.to_numpy()).astype(dtype), Y["hdl"].to_numpy()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(accumulation, "_ENTRIES", 1)
        found = bsur.cross_products(da.from_array(x, (rows, columns)), da.from_array(y, y_rows))
    assert_statistics(found, x, y)


def test_large_means_do_not_cancel(small_blocks):
    x = np.c_[X + 1e9, np.full(60, 1e9 + 0.1)]
    found = bsur.cross_products(da.from_array(x, 7), Y - 1e9)
    assert_statistics(found, x, Y - 1e9, rtol=1e-6)
    assert not found["xx"][8].any()


def test_the_posterior_is_that_of_the_raw_data(small_blocks):
    x = X + 1e6
    options = {"seed": 1, "cores": 1, "tolerance": 0.01}
    found = bsur.cross_products(da.from_array(x.to_numpy(), 9), Y, predictors=X.columns)
    fit, expected = bsur.fit_summary(**found, **options), bsur.fit(x, Y, **options)
    for name in ("pip", "coef", "edge_prob"):
        pd.testing.assert_frame_equal(getattr(fit, name), getattr(expected, name), atol=0.05)
    np.testing.assert_allclose(fit.predict(x), expected.predict(x), atol=0.1)


def test_tables_with_ids_are_matched_by_them():
    assert_statistics(bsur.cross_products(X, Y[::-1]), X, Y)


def test_each_chunk_is_read_once_and_let_go():
    reads = Counter()

    def read(block_id=None):
        reads[block_id] += 1
        return np.random.default_rng(block_id).random((25_000, 10))

    x = da.map_blocks(read, chunks=((25_000,) * 160, (10,)), meta=np.empty((0, 0)))
    tracemalloc.start()
    found = bsur.cross_products(x, x[:, 0] + x[:, 1], scheduler="synchronous")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(reads.values()) == [1] * 160
    assert peak < x.nbytes / 3
    np.testing.assert_allclose(found["xy"][0] / found["n"], [1 / 12] * 2 + [0] * 8, atol=1e-3)


def mortal(block, marker):
    die_once(marker)
    return block


def test_a_cluster_gives_the_local_result_though_a_worker_dies(client, small_blocks, tmp_path):  # noqa: F811
    x = da.from_array(X.to_numpy(), 12)
    risky = x.map_blocks(mortal, tmp_path / "died", meta=np.empty((0, 0)))
    found = bsur.cross_products(risky, Y, scheduler=client)
    assert (tmp_path / "died").exists()
    assert found["xx"].equals(bsur.cross_products(x, Y)["xx"])


LAZY = da.from_array(X.to_numpy(), 20)
GAP = np.zeros(X.shape, bool)
GAP[47, 2] = True


@pytest.mark.parametrize(
    ("x", "y", "names", "message"),
    [
        (da.where(GAP, np.nan, LAZY), Y, X.columns, "'snp2' of X has a missing value in row 47"),
        (da.ma.masked_array(LAZY, GAP), Y, None, "column 2 of X has a missing value in row 47"),
        (LAZY, Y.mask(GAP[:, :3], np.inf), None, "'bmi' of Y has an infinite value in row 47"),
        (LAZY, Y[:50], None, "X has 60 rows but Y has 50"),
        (LAZY, Y, ["a"], "X has 8 columns but 1 name"),
        (LAZY, Y, ["a"] * 8, "the column names of X repeat"),
        (LAZY[LAZY[:, 0] > 0], Y, None, "the shape of X is unknown"),
        (LAZY[None], Y, None, "X must have one or two dimensions"),
        (LAZY[:0], Y[:0], None, "no rows"),
        (LAZY, Y.assign(hdl="high"), None, "'hdl' of Y must hold real numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_are_named(x, y, names, message, small_blocks):
    with pytest.raises(ValueError, match=message):
        bsur.cross_products(x, y, predictors=names)


def test_too_many_columns_are_refused_before_any_is_read():
    with pytest.raises(MemoryError, match=r"1,000,003 columns needs 29,8\d\d GiB"):
        bsur.cross_products(da.zeros((60, 10**6)), Y)
