"""Polars, Arrow and sparse input gives the draws of pandas input, and nothing is imported early."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from wrapper_cases import ENVIRONMENT, short_fit, study

import bsur
from bsur._tables.conversion import as_frame, as_table

X, Y, COVARIATES = (table.reset_index(drop=True) for table in study())
X = X.astype({"snp0": "int8", "snp1": "float32", "snp2": "int64"}).assign(snp3=X["snp3"] > 0)
Y.loc[3, "bmi"] = np.nan
COVARIATES["sex"] = np.resize(["m", "f"], 60)
COVARIATES["diet"] = pd.Categorical(np.resize(["oat", "fat", "rye"], 60))
CAGE = pd.Series(np.repeat(list("edcba"), 12), name="cage")
WEIGHTS = pd.Series(np.linspace(1, 2, 60))


def to_arrow(data):
    return pa.array(data) if data.ndim == 1 else pa.Table.from_pandas(data)


def to_batch(data):
    if data.ndim == 1:
        return pa.chunked_array([pa.array(data[:5]), pa.array(data[5:])])
    return pa.RecordBatch.from_pandas(data)


every_kind = pytest.mark.parametrize("convert", [pl.from_pandas, to_arrow, to_batch])


def assert_same_draws(first, second):
    for name in ("pip", "coef", "covariate_coef", "edge_prob"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


@every_kind
def test_a_fit_and_its_predictions_are_those_from_pandas(convert):
    expected = short_fit(X, Y, COVARIATES, groups=CAGE, weights=WEIGHTS)
    tables = map(convert, (X, Y, COVARIATES))
    fit = short_fit(*tables, groups=convert(CAGE), weights=convert(WEIGHTS))
    assert_same_draws(fit, expected)
    pd.testing.assert_frame_equal(
        fit.predict(
            convert(X.iloc[:, ::-1]),
            convert(COVARIATES.iloc[:, ::-1]),
            groups=convert(CAGE),
            given=convert(Y[["ldl"]]),
        ),
        expected.predict(X, COVARIATES, groups=CAGE, given=Y[["ldl"]]),
    )


PER_CELL = pd.DataFrame(np.random.default_rng(0).random((8, 3)), columns=["bmi", "hdl", "ldl"])
PRIORS = {
    "annotations": ("selection", bsur.MetaCovariates, pd.DataFrame({"kind": list("abababab")})),
    "values per cell": ("selection", bsur.MetaCovariates, PER_CELL),
    "probabilities": ("selection", bsur.Bernoulli, PER_CELL),
    "edges": (
        "selection",
        bsur.MRF,
        pd.DataFrame(
            {"predictor1": ["snp1"], "response1": "hdl", "predictor2": "snp2", "response2": "ldl"}
        ),
    ),
    "network": (
        "covariance",
        lambda table: bsur.Network({"known": table}),
        pd.DataFrame([[0, 1, 3], [1, 0, 2], [3, 2, 0]], columns=["bmi", "hdl", "ldl"]),
    ),
}


@pytest.mark.parametrize("case", PRIORS)
@pytest.mark.parametrize("convert", [pl.from_pandas, to_arrow])
def test_priors_take_them(convert, case):
    argument, prior, table = PRIORS[case]
    fits = [short_fit(X, Y, **{argument: prior(form)}) for form in (convert(table), table)]
    assert_same_draws(*fits)


@every_kind
def test_the_other_models_take_them(convert):
    y, blocks = Y["hdl"], pd.Series(list("aaaabbbb"))
    best = bsur.block_l0(convert(X), convert(y), convert(blocks), seed=1)
    pd.testing.assert_series_equal(best.support, bsur.block_l0(X, y, blocks, seed=1).support)
    data = y, COVARIATES[["sex"]], X
    tables = [bsur.treatment_effects(*d, seed=1, cores=1).table for d in (map(convert, data), data)]
    pd.testing.assert_frame_equal(*tables)


def test_summary_statistics_from_polars():
    x, y = X.astype(float), Y[["hdl", "ldl"]]
    products = x.T @ x, x.T @ y, y.T @ y
    options = {"centered": False, "seed": 1, "cores": 1, "draws": 50, "tune": 20}
    means = {"x_mean": pl.from_pandas(x.iloc[:, ::-1]).mean(), "y_mean": pl.from_pandas(y).mean()}
    fit = bsur.fit_summary(*map(pl.from_pandas, products), 60, **means, **options)
    expected = bsur.fit_summary(*products, 60, x_mean=x.mean(), y_mean=y.mean(), **options)
    pd.testing.assert_series_equal(fit.intercept, expected.intercept)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_arrow])
class TestColumns:
    def test_numbers_are_read_in_place(self, convert):
        columns = {code: np.arange(50, dtype=code) for code in ("i1", "u1", "i2", "f4", "f8")}
        table = as_table("X", convert(pl.DataFrame(columns)))
        for part, column in zip(table.parts, columns.values(), strict=True):
            assert part.dtype == column.dtype
            assert np.shares_memory(part, column)

    @pytest.mark.parametrize(
        "dtype", [pl.Int8, pl.UInt64, pl.Float32, pl.Boolean, pl.Decimal(9, 2)]
    )
    def test_nulls_are_missing(self, convert, dtype):
        frame = pl.DataFrame({"a": pl.Series([1, None, 0]).cast(dtype)})
        np.testing.assert_array_equal(as_table("X", convert(frame)).to_numpy().T, [[1, np.nan, 0]])

    @pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["m", "f"])])
    def test_a_null_is_no_level(self, convert, dtype):
        sex = pl.DataFrame({"sex": pl.Series(["m", "f", None] * 20, dtype=dtype)})
        with pytest.raises(ValueError, match="'sex' of covariates has a missing value in row 2"):
            short_fit(X, Y, convert(sex))

    def test_an_enum_keeps_its_order(self, convert):
        frame = pl.DataFrame({"dose": pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"]))})
        levels = as_frame("covariates", convert(frame))[0]["dose"].cat.categories
        assert levels.tolist() == ["low", "high"]

    @pytest.mark.parametrize("value", ["word", [1, 2], {"a": 1}, pd.Timestamp(0).date()])
    def test_what_is_no_number_is_named(self, convert, value):
        with pytest.raises(ValueError, match="column 'odd' of X must hold real numbers"):
            as_table("X", convert(pl.DataFrame({"fine": [1, 2], "odd": [value] * 2})))


def test_an_arrow_table_keeps_the_sample_ids_that_pandas_gave_it():
    x, y, _ = study()
    assert_same_draws(short_fit(to_arrow(x), to_arrow(y[::-1])), short_fit(x, y))


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match=r"pass X\.collect\(\)"):
        short_fit(pl.from_pandas(X).lazy(), Y)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_predictors_give_the_dense_draws(kind, form):
    values = X.to_numpy(float)
    matrix = kind(values).asformat(form)
    fit, expected = short_fit(matrix, Y), short_fit(values, Y)
    assert_same_draws(fit, expected)
    pd.testing.assert_frame_equal(fit.predict(matrix), expected.predict(values))


@pytest.mark.parametrize(
    ("value", "code"),
    [(2, "i1"), (200, "u1"), (-200, "i2"), (0.5, "f4"), (2**24 + 1, "i4"), (0.1, "f8")],
)
def test_sparse_values_get_the_narrowest_exact_type(value, code):
    (part,) = as_table("X", sparse.csr_array([[float(value), 0]])).parts
    assert part.dtype == code
    assert part.tolist() == [[value, 0]]


@given(arrays.arrays(st.sampled_from(["f8", "f4", "i8", "u2", "?"]), (3, 4)))
@settings(deadline=None, derandomize=True)
def test_no_sparse_value_changes(values):
    np.testing.assert_array_equal(
        as_table("X", sparse.coo_array(values)).to_numpy(), values.astype(float)
    )


def test_repeated_sparse_entries_add_up_and_are_left_alone():
    matrix = sparse.csr_array(([100.0, 100.0, 100.0], [0, 0, 0], [0, 3]), shape=(1, 2))
    assert as_table("X", matrix).to_numpy().tolist() == [[300, 0]]
    assert matrix.nnz == 3


def test_sparse_doubles_never_become_dense_doubles():
    matrix = sparse.eye(2000, format="csr")
    tracemalloc.start()
    as_table("X", matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * 2000**2


def test_a_sparse_matrix_that_would_not_fit_is_refused():
    huge = sparse.coo_array(([1.0], ([0], [0])), shape=(2**20, 2**30))
    with pytest.raises(MemoryError, match="array of int8, needs 1,048,576 GiB"):
        short_fit(huge, Y)
    with pytest.raises(MemoryError, match=r"the sparse X.* the limit is 0\.000977 GiB"):
        short_fit(sparse.eye(60, 10**5), Y, memory_limit=2**20)


def run_python(code):
    done = subprocess.run(
        [sys.executable, "-c", code], env=ENVIRONMENT, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_polars_needs_no_pyarrow():
    assert "['sex[m]', 'diet[b]']" in run_python("""
import sys; sys.modules["pyarrow"] = None
import bsur, numpy as np, polars as pl
x = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), ["a", "b", "y"])
diet = pl.Series(["b", "a", "a"] * 10, dtype=pl.Categorical)
covariates = pl.DataFrame({"sex": ["m", "f"] * 15, "diet": diet})
print(list(bsur.fit(x.drop("y"), x["y"], covariates, draws=20, cores=1).covariate_coef.index))
""")


def test_importing_bsur_imports_nothing_optional_or_slow():
    # pandas itself imports pyarrow if it is there.
    lines = run_python("""
import sys, pandas; before = set(sys.modules)
import bsur; print(*{name.partition(".")[0] for name in set(sys.modules) - before}, sep="\\n")
sys.modules["sklearn"] = None
import bsur.sklearn
""").splitlines()
    assert "bsur" in lines
    optional = {"arviz", "bed_reader", "dask", "distributed", "matplotlib", "polars", "pyarrow"}
    assert not {*optional, "sklearn", "formulaic", "networkx", "scipy"} & set(lines)
    assert "pip install '.[sklearn]'" in lines[-1]
