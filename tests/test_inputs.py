"""The forms that data may take, how samples are matched, and the errors for bad data."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import assert_same_fit, short_fit, study

import bsur
from bsur._tables.conversion import as_table

X, Y, X0 = study()
VALUES = X.to_numpy()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


IN_PLACE = {
    **{kind: VALUES.astype(kind) for kind in ("f8", "f4", "i1", "u1", "i2", "i4", "i8")},
    "row-major": np.ascontiguousarray(VALUES),
    "column-major": np.asfortranarray(VALUES),
    "strided": np.repeat(VALUES, 2, axis=1)[:, ::2],
    "reversed": VALUES[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only(VALUES),
    "unmasked": np.ma.masked_array(VALUES.copy()),
}
OTHER_FORMS = {
    **{kind: VALUES.astype(kind) for kind in ("f2", "g", "u2", "u4", "u8", ">f8", ">i2", "O")},
    "unaligned": unaligned(VALUES),
    "lists": VALUES.tolist(),
    "mixed frame": X.astype({"snp0": "int8", "snp3": "float32", "snp5": "uint16"}),
    "nullable": X.astype("Int64"),
    "sparse columns": X.astype(pd.SparseDtype(float, 0.0)),
    "decimals": X.map(Decimal),
    "two-level names": pd.concat({"chr1": X}, axis=1),
    "unencodable names": X.set_axis(pd.Index([f"\udc80{j}" for j in range(8)], object), axis=1),
}


@pytest.fixture(scope="module")
def plain():
    return short_fit(X, Y)


@pytest.mark.parametrize("form", IN_PLACE | OTHER_FORMS)
def test_every_form_of_x_gives_the_same_fit(form, plain):
    assert_same_fit(short_fit((IN_PLACE | OTHER_FORMS)[form], Y), plain)


def test_booleans_are_zeros_and_ones():
    assert_same_fit(short_fit(X > 0, Y), short_fit((X > 0).astype(float), Y))


def test_memory_mapped_x_is_read_in_place(tmp_path, plain):
    np.save(tmp_path / "X.npy", VALUES.astype(np.int8))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.shares_memory(as_table("X", mapped).parts[0], mapped)
    assert_same_fit(short_fit(mapped, Y), plain)


@pytest.mark.parametrize("form", IN_PLACE)
def test_arrays_are_not_copied(form):
    (part,) = as_table("X", IN_PLACE[form]).parts
    assert np.shares_memory(part, IN_PLACE[form])


def test_a_frame_of_one_block_is_one_view():
    (part,) = as_table("X", pd.DataFrame(VALUES, copy=False)).parts
    assert np.shares_memory(part, VALUES)


@pytest.mark.parametrize("extra", [0.5, np.int8(1), True])
def test_frames_of_several_blocks_are_not_copied(extra):
    frame = pd.DataFrame(np.zeros((20_000, 50)))
    frame.insert(20, "extra", extra)
    tracemalloc.start()
    table = as_table("X", frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.memory_usage().sum() / 20
    np.testing.assert_array_equal(table.to_numpy(), frame.to_numpy(float))


def test_the_data_are_left_unchanged():
    copies = X.copy(), Y.copy(), X0.copy()
    short_fit(*copies)
    for after, before in zip(copies, (X, Y, X0), strict=True):
        pd.testing.assert_frame_equal(after, before)


def test_vectors_are_single_columns():
    fit = short_fit(X["snp1"], Y["hdl"], X0["age"])
    assert fit.pip.loc["snp1", "hdl"] > 0.99
    assert fit.covariate_coef.loc["age", "hdl"] == pytest.approx(0.1, abs=0.04)
    assert_same_fit(short_fit(X["snp1"].to_numpy(), Y["hdl"].tolist(), X0["age"].to_numpy()), fit)


@pytest.mark.parametrize("nothing", [None, X.iloc[:, :0], VALUES[:, :0]])
def test_no_candidates(nothing):
    fit = short_fit(nothing, Y, X0)
    assert fit.pip.shape == (0, 3)
    assert fit.selected().empty
    assert fit.hotspots().empty
    assert "60 samples, 3 responses, 1 covariate" in fit.summary()
    assert fit.predict(nothing, X0).shape == (60, 3)


def test_constant_and_duplicate_predictors_and_all_dummies_are_ordinary():
    dummies = pd.get_dummies(pd.Series(np.arange(60) % 3, X.index))
    fit = short_fit(X.assign(constant=1.0, twin=X["snp2"]), Y, dummies)
    assert fit.pip.loc["snp1", "hdl"] > 0.9
    assert np.isfinite(fit.coef).all(axis=None)
    assert np.isfinite(fit.covariate_coef).all(axis=None)


def test_samples_are_matched_by_id():
    shuffled = short_fit(X, Y.sample(frac=1, random_state=0), X0[::-1])
    assert_same_fit(shuffled, short_fit(X, Y, X0))


def test_without_x_the_responses_set_the_order():
    assert_same_fit(short_fit(None, Y, X0[::-1]), short_fit(None, Y, X0))


def test_two_level_ids_are_matched(plain):
    x, y = (pd.concat({"cage": table}) for table in (X, Y))
    assert_same_fit(short_fit(x, y[::-1]), plain)


def test_inner_alignment_uses_the_common_samples():
    fit = short_fit(X[5:], Y[:50][::-1], align="inner")
    assert_same_fit(fit, short_fit(X[5:50], Y[5:50]))
    assert "45 samples" in repr(fit)


def test_a_table_without_ids_is_matched_by_position(plain):
    assert_same_fit(short_fit(X.reset_index(drop=True), Y), plain)


def test_a_shuffled_default_index_is_pointed_out():
    x, y = X.reset_index(drop=True), Y.reset_index(drop=True)[::-1]
    with pytest.warns(UserWarning, match=r"matched by position.*Y\.sort_index"):
        short_fit(x, y)


def with_entry(table, column, value):
    table = table.astype({column: float if isinstance(value, float) else object})
    table.loc["m4", column] = value
    return table


BAD_DATA = {
    "text": ((with_entry(X, "snp2", "AT"), Y), "'snp2' of X.*text.*'AT'"),
    "text among numerals": ((with_entry(X.astype(str), "snp0", "?"), Y), r"'snp0'.*'\?'"),
    "text in a list": (([[1, 2]] * 59 + [[1, "a"]], Y), "column 1 of X.*'a'"),
    "complex": ((X, Y.assign(bmi=1j)), "'bmi' of Y.*complex.*1j"),
    "dates": ((X, Y, X0.assign(born=pd.Timestamp("2020-01-02"))), "'born' of covariates.*2020"),
    "durations": ((X, Y, X0.assign(wait=pd.Timedelta(days=1))), "'wait' of covariates"),
    "categories": ((X.assign(sex=pd.Categorical(["f", "m"] * 30)), Y), "'sex'.*'f'.*dummies"),
    "huge": ((with_entry(X, "snp2", 10**400), Y), "'snp2' of X.*too large"),
    "infinity": ((with_entry(X, "snp2", np.inf), Y), "snp2"),
    "nan": ((X, Y, with_entry(X0, "age", np.nan)), "age"),
    "none": ((with_entry(X, "snp2", None), Y), "snp2"),
    "nullable NA": ((with_entry(X, "snp2", np.nan).astype("Int64"), Y), "snp2"),
    "masked": ((np.ma.masked_equal(VALUES.astype(int), 2), Y), "missing"),
    "three dimensions": ((VALUES[..., None], Y), "X must have one or two dimensions"),
    "ragged": (([[1, 2], [3]], Y), "rows of X differ"),
    "unequal lengths": ((VALUES[:50], Y), "50"),
    "repeated names": ((X.rename(columns={"snp2": "snp3"}), Y), "names of X repeat: 'snp3'"),
    "repeated ids": ((X, Y.rename({"m2": "m3"})), "ids of Y repeat: 'm3'"),
    "absent id": ((X, Y.rename({"m2": None})), "row 2 of Y has no sample id"),
    "other ids": ((X, Y.rename({"m2": "x"})), "only X has 'm2'; only Y has 'x'.*inner"),
    "ids for some": ((X, Y[::-1], X0.to_numpy()), "covariates has no ids"),
    "constant response": ((X, Y.assign(bmi=3.0)), "bmi"),
    "response as predictor": ((X.assign(leak=Y["bmi"]), Y), "leak"),
    "dependent responses": ((X, Y.assign(total=Y.sum(axis=1))), "total"),
    "no responses": ((X, Y.iloc[:, :0]), "(?i)response|Y"),
    "no rows": ((VALUES[:0], Y[:0]), "too few samples"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_bad_data_is_named(case):
    data, message = BAD_DATA[case]
    with pytest.raises(ValueError, match=message):
        short_fit(*data)


def test_inner_alignment_needs_common_samples():
    with pytest.raises(ValueError, match="no sample id in common"):
        short_fit(X[:30], Y[30:], align="inner")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (("X.csv", Y), "X must be an array or a data frame, not 'X.csv'"),
        ((X, None), "Y must be an array"),
        ((X, Y, {"hdl": 1}), r"covariates\['hdl'\] must be an array"),
    ],
)
def test_what_is_no_table_is_named(data, message):
    with pytest.raises(TypeError, match=message):
        short_fit(*data)


@pytest.mark.parametrize(
    "option",
    [
        {"chains": 2.5},
        {"chains": True},
        {"draws": "100"},
        {"tune": [1]},
        {"seed": 1.0},
        {"cores": "all"},
        {"progress": "yes"},
        {"standardize": None},
        {"tolerance": "small"},
        {"max_time": 1j},
        {"memory_limit": "8GB"},
        {"slab": 1.0},
        {"slab": (1, None)},
        {"selection": "hotspot"},
        {"selection": bsur.Hotspot},
        {"covariance": bsur.Hotspot()},
        {"align": True},
        {"layout": {"stream": True}},
    ],
    ids=str,
)
def test_an_option_of_the_wrong_type_is_named(option):
    with pytest.raises(TypeError, match=rf"^{next(iter(option))}\S* must be"):
        short_fit(X, Y, **option)


@pytest.mark.parametrize(
    "option",
    [
        {"chains": 0},
        {"chains": 2**40},
        {"draws": 0},
        {"tune": -1},
        {"seed": -1},
        {"seed": 2**64},
        {"cores": 0},
        {"tolerance": 0},
        {"tolerance": np.nan},
        {"max_time": -1},
        {"slab": (0, 1)},
        {"covariance": "full"},
        {"align": "outer"},
    ],
    ids=str,
)
def test_an_option_out_of_range_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        short_fit(X, Y, **option)


def test_numpy_scalars_serve_as_options(plain):
    assert_same_fit(short_fit(X, Y, seed=np.uint64(1), standardize=np.True_), plain)


def test_a_fit_beyond_the_memory_limit_is_refused():
    with pytest.raises(MemoryError, match=r"\d"):
        short_fit(X, Y, memory_limit=100)


def test_a_layout_reaches_the_core():
    fit = short_fit(X, Y, layout=bsur.Layout(stream=True, block_size=3, panel_size=2))
    assert fit.pip.loc["snp1", "hdl"] > 0.9
    with pytest.raises(ValueError, match="block_size"):
        short_fit(X, Y, layout=bsur.Layout(block_size=0))
