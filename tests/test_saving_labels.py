"""Labels come back from a file with their values, types and names."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_index_equal
from saved_cases import FIXTURES, INDEXES
from wrapper_cases import short_fit

import bsur
from bsur._saving import archive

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


def test_the_stored_labels_open():
    stored = archive.read(FIXTURES / "format1" / "labels.bsur")["labels"]
    for found, expected in zip(stored, INDEXES, strict=True):
        assert_index_equal(found, expected, exact=True)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(LABELS, max_size=6))
def test_mixed_labels_keep_their_types(tmp_path_factory, values):
    labels = pd.Index(values, object, tupleize_cols=False)
    assert repr(through_a_file(labels, tmp_path_factory.getbasetemp()).tolist()) == repr(values)
