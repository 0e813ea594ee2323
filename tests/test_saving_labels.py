"""Labels come back from a file with their values, types and names."""

import datetime as dt
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_index_equal
from wrapper_cases import short_fit

import bsur
from bsur._saving import archive

DAYS = pd.date_range("2021-03-26", periods=4, name="day")
INDEXES = [
    pd.RangeIndex(10, 2, -2, name=("a", 1)),
    pd.Index([5, 3, 2**63, 1], np.uint64),
    pd.Index([0.1, np.inf, -1, 2], np.float32),
    pd.Index([4, 3, 2, 1], "Int16"),
    pd.Index(["1", "é", "$array", ""], name=3),
    pd.Index(list("abcd"), object),
    pd.Index(list("abcd"), "string"),
    pd.Index([1, "1", 1.5, (1, ("a", None))]),
    pd.Index([("a", 1), ("a", 2), ("b", 1), ("b", 2)], tupleize_cols=False),
    pd.Index([Decimal("1.10"), UUID(int=5), b"\xff", dt.time(3, 4)]),
    pd.Index([DAYS[0], pd.Period("2020Q1"), pd.Interval(0, 1), pd.Timedelta(5, "ns")]),
    pd.Index(DAYS.date),
    DAYS,
    DAYS.as_unit("s").tz_localize(ZoneInfo("Europe/Berlin")),
    DAYS.tz_localize("UTC"),
    DAYS.tz_localize(dt.timezone(dt.timedelta(hours=-3.5))),
    DAYS - DAYS[0],
    pd.period_range("2020-01", periods=4, freq="M"),
    pd.interval_range(0, 4, closed="left"),
    pd.CategoricalIndex(list("dcba"), list("edcba"), ordered=True),
    pd.MultiIndex.from_product([["x", "y"], DAYS[:2]], names=["arm", None]),
]
LABELS = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters())
    | st.binary()
    | st.dates()
    | st.datetimes().map(lambda moment: moment.replace(fold=0))
    | st.timedeltas(),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=4,
)


def through_a_file(labels, folder):
    archive.write(folder / "labels.bsur", {"labels": labels})
    return archive.read(folder / "labels.bsur")["labels"]


@pytest.mark.parametrize("labels", INDEXES, ids=range(len(INDEXES)))
def test_labels_of_every_kind_in_every_role(labels, tmp_path):
    assert_index_equal(through_a_file(labels, tmp_path), labels, exact=True)
    rng = np.random.default_rng(0)
    X, Y = (pd.DataFrame(rng.normal(size=(24, 4)), columns=labels) for _ in range(2))
    groups = pd.Series(labels.to_flat_index()[np.arange(24) % 4], name="group")
    covariates = pd.DataFrame({"kind": groups.astype("category").array[np.arange(24) // 6]})
    fit = short_fit(X, Y, covariates, groups=groups, draws=10, tune=10)
    fit.save(tmp_path / "fit.bsur")
    loaded = bsur.load(tmp_path / "fit.bsur")
    assert_frame_equal(loaded.pip, fit.pip)
    assert_frame_equal(loaded.random_effects["group"], fit.random_effects["group"])
    assert_frame_equal(loaded.predict(X, covariates, groups=groups), fit.fitted)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(LABELS, max_size=6))
def test_mixed_labels_keep_their_types(tmp_path_factory, values):
    labels = pd.Index(values, object, tupleize_cols=False)
    assert repr(through_a_file(labels, tmp_path_factory.getbasetemp()).tolist()) == repr(values)
