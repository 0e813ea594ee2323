"""Inputs from which no treatment effect can be had get an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import bsur

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 8))).add_prefix("x")
WIDE = pd.DataFrame(RNG.normal(size=(60, 200))).add_prefix("x")
D = (X["x0"] + RNG.normal(size=60)).rename("dose")
Y = D + X["x0"] + RNG.normal(size=60)
COUNTS = pd.Series(RNG.poisson(2, 60))
TREATED = (D > 0).rename("treated")


def estimate(**changes):
    usual = {"y": Y, "treatments": D, "controls": X, "seed": 1, "cores": 1}
    return bsur.treatment_effects(**usual | changes)


REFUSED = [
    ({"controls": X.assign(dose=D)}, "'dose' is in both treatments and controls"),
    ({"covariates": D}, "'dose' is in both treatments and covariates"),
    ({"interactions": D}, "'dose' is in both treatments and interactions"),
    ({"controls": WIDE.assign(mg=3 - 1000 * D)}, "'dose' is also a control: it equals column 'mg'"),
    ({"treatments": (X["x1"] - X["x2"]).rename("gap")}, r"controls \('x1', 'x2'\) explain .*'gap'"),
    ({"treatments": WIDE["x1"] - WIDE["x2"], "controls": WIDE}, r"\('x1', 'x2'\) explain"),
    ({"covariates": (2 * D).rename("twice")}, "the covariates and .* explain the treatment 'dose'"),
    ({"treatments": pd.DataFrame({"a": D, "b": -D})}, "other treatments explain the treatment 'b'"),
    ({"treatments": 0 * D + 0.1}, "'dose' of treatments is constant"),
    ({"treatments": pd.Series(["a"] * 60, name="arm")}, "'arm' of treatments is constant"),
    ({"interactions": np.ones(60)}, "0 of interactions is constant"),
    ({"treatments": TREATED, "interactions": ~TREATED.rename("m")}, "explain the treatment"),
    ({"treatments": D.mask(D.index == 7)}, "'dose' of treatments has a missing value in row 7"),
    ({"controls": X.replace(X.iloc[3, 2], np.inf)}, "'x2' of controls has an infinite .* row 3"),
    ({"controls": X[:50]}, "y has 60 rows but controls has 50"),
    ({"controls": X[[]]}, "controls has no columns"),
    ({"treatments": X[[]]}, "treatments has no columns"),
    ({"y": Y[:2], "treatments": D[:2], "controls": X[:2]}, "too few samples"),
    ({"y": np.ones(60)}, "constant"),
    ({"y": 2 * D}, "equals .*'dose'"),
    ({"family": "gamma"}, "family must be one of"),
    ({"family": "binomial"}, "must be 0 or 1 .* row 0 has"),
    ({"family": "binomial", "y": COUNTS}, "must be 0 or 1"),
    ({"family": "binomial", "y": np.ones(60)}, "is constant"),
    ({"family": "binomial", "y": TREATED}, "'dose' separates the outcome perfectly"),
    ({"family": "binomial", "treatments": TREATED, "y": TREATED & (COUNTS > 1)}, "separates"),
    ({"family": "poisson", "treatments": TREATED, "y": TREATED * COUNTS}, "separates"),
    ({"family": "poisson", "y": COUNTS - 1}, "must be a count"),
    ({"family": "poisson", "y": COUNTS / 2}, "must be a count"),
    ({"family": "poisson", "y": COUNTS.mask(COUNTS.index == 4)}, "missing value .* in row 4"),
    ({"family": "poisson", "y": np.c_[COUNTS, COUNTS]}, "takes one response, not 2"),
    ({"family": "poisson", "y": COUNTS, "offset": np.full(60, 500)}, "give its logarithm"),
    ({"family": "poisson", "y": COUNTS, "chains": 0}, "chains must be from 1"),
    ({"family": "poisson", "y": COUNTS, "draws": 0}, "draws must be at least 1"),
    ({"offset": X}, "offset must have one column"),
    ({"effect_sd": 0}, "effect_sd must be"),
    ({"confounder_odds": (0, np.nan)}, "confounder_odds must be"),
]


@pytest.mark.parametrize(("changes", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_unusable_input_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        estimate(**changes)


@pytest.mark.parametrize("argument", ["y", "treatments", "controls"])
def test_none_is_refused(argument):
    with pytest.raises(TypeError, match=f"{argument} must be an array"):
        estimate(**{argument: None})


def test_separation_by_a_control_warns_and_gives_an_answer():
    separator = np.sign(X["x3"]) + 0.1 * X["x3"]
    with pytest.warns(UserWarning, match="separate the outcome perfectly"):
        found = estimate(y=separator > 0, controls=X.assign(x3=separator), family="binomial")
    assert found.pip.loc["x3"].iloc[0] > 0.95
    assert found.table["lower"].iloc[0] <= 0 <= found.table["upper"].iloc[0]


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_controls_that_add_nothing_are_never_kept(family):
    forced = X[["x1", "x1"]].set_axis(["a", "b"], axis=1).assign(one=1)
    found = estimate(y=COUNTS, controls=X.assign(flat=2.0), covariates=forced, family=family)
    assert (found.pip.loc[["x1", "flat"]] == 0).all(axis=None)
    assert np.isfinite(found.table).all(axis=None)


@pytest.mark.parametrize("control", [X["x0"], 0 * X["x0"]])
def test_one_control_is_enough(control):
    found = estimate(controls=control)
    assert 0.5 < found.table["estimate"].iloc[0] < 2
    assert found.confounding.iloc[0] == 0
