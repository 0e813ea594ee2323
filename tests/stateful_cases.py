"""A fit of each kind that has state of its own, and an exact comparison of two fits."""

import numpy as np
import pandas as pd
from wrapper_cases import study

import bsur

X, Y, COVARIATES = study()
_rng = np.random.default_rng(4)
Y = Y.assign(tg=Y["bmi"] + _rng.normal(size=len(Y)), crp=_rng.normal(size=len(Y)))
_notes = pd.DataFrame({"score": _rng.normal(size=8)}, X.columns)
_distance = pd.DataFrame(np.abs(np.subtract.outer(range(5), range(5))), Y.columns, Y.columns)

CASES = {
    "hotspot": {},
    "shared": {"selection": bsur.BetaBernoulli(shared=True), "covariance": "dense"},
    "mrf": {"selection": bsur.MRF([(("snp1", "hdl"), ("snp2", "ldl"), 0.3)]), "slab": (2, 1)},
    "meta em": {"selection": bsur.MetaCovariates(_notes)},
    "meta bayes": {"selection": bsur.MetaCovariates(_notes, method="bayes")},
    "meta hotspots": {"selection": bsur.MetaCovariates(_notes, method="bayes", hotspots=True)},
    "network": {"covariance": bsur.Network({"distance": _distance})},
    "streamed": {"layout": bsur.Layout(stream=True, block_size=3, panel_size=4)},
    "latent": {
        "Y": Y.mask(_rng.random(Y.shape) < [0, 0.1, 0.5, 0, 0]),
        "covariates": {"hdl": COVARIATES},
        "groups": pd.Series(np.arange(len(Y)) % 5, Y.index, name="cage"),
        "kinship": "markers",
    },
}


def run(case="hotspot", **options):
    return bsur.fit(**{"X": X, "Y": Y, "seed": 3, "chains": 2, "cores": 1} | CASES[case] | options)


def assert_same_draws(first, second):
    for name in ("pip", "coef", "coef_sd", "intercept", "edge_prob", "covariance", "hyper"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
    pd.testing.assert_frame_equal(first.coef_table(), second.coef_table(), check_exact=True)
    for name in ("iterations", "tune", "stop", "converged", "seed"):
        assert getattr(first, name) == getattr(second, name)
