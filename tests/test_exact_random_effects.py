"""Random effects and kinship, together with selection, against enumeration and quadrature."""

import numpy as np
import pandas as pd
import pytest
from mixed_cases import PRIORS, assert_matches, fits, study
from oracles.mixed import MixedPosterior
from sampler_cases import correlated, kept_draws, staggered_gaps

N = 32
RNG = np.random.default_rng(0)
GROUPS = pd.DataFrame(
    {"cage": np.repeat(np.arange(7), [1, 2, 3, 5, 6, 7, 8]), "batch": np.arange(N) % 4}
)
GROUPS = GROUPS.sample(frac=1, random_state=0, ignore_index=True)
# Its diagonal is neither constant nor near 1.
ANCESTRY = correlated(60, N, 0.8, RNG).T * RNG.uniform(0.15, 0.3, (N, 1))
KINSHIP = ANCESTRY @ ANCESTRY.T
LOW_RANK = ANCESTRY[:, :5] @ ANCESTRY[:, :5].T


def confounded(structure):
    """The first predictor and the responses both follow the structure, so that the random effect
    and the predictor compete."""
    X, Y = study(N, seed=4)
    shared = structure @ np.random.default_rng(1).normal(size=(structure.shape[1], 2))
    shared /= shared.std(axis=0)
    X[:, 0] = 0.7 * X[:, 0] + 0.7 * shared[:, 0]
    return {"X": X, "Y": Y + shared * [1.5, 0.6]}


BY_CAGE, BY_ANCESTRY = confounded(np.eye(7)[GROUPS["cage"]]), confounded(ANCESTRY)
WEIGHTS = RNG.choice([0.5, 1, 4], N)
CASES = {
    "groups": BY_CAGE | {"groups": GROUPS[["cage"]]},
    "crossed-groups-standardized": BY_CAGE
    | {"groups": GROUPS, "standardize": True, "Y": BY_CAGE["Y"] * [20, 0.5]},
    "groups-weights-covariates": BY_CAGE
    | {"groups": GROUPS[["cage"]], "weights": WEIGHTS, "covariates": np.eye(7)[GROUPS["cage"], 5:]},
    "groups-missing": BY_CAGE
    | {"groups": GROUPS[["cage"]], "Y": np.where(staggered_gaps(N, 2), np.nan, BY_CAGE["Y"])},
    "kinship": BY_ANCESTRY | {"kinship": KINSHIP},
    "low-rank-kinship-weights": BY_ANCESTRY | {"kinship": LOW_RANK, "weights": WEIGHTS},
    "kinship-groups-missing": BY_ANCESTRY
    | {
        "kinship": KINSHIP,
        "groups": GROUPS[["batch"]],
        "Y": np.where(np.arange(N)[:, None] % 5 == [0, 1], np.nan, BY_ANCESTRY["Y"]),
    },
}


def effects_of(case):
    """By name, the covariance between rows and each row's label in `Fit.random_effects`."""
    groups = {name: level.to_numpy() for name, level in case.get("groups", {}).items()}
    found = {name: (level[:, None] == level, level) for name, level in groups.items()}
    return found | ({"kinship": (case["kinship"], np.arange(N))} if "kinship" in case else {})


@pytest.mark.parametrize("name", CASES)
def test_fit_matches_the_oracle(name):
    case = CASES[name]
    effects = effects_of(case)
    plain = {key: value for key, value in case.items() if key not in ("groups", "kinship")}
    oracle = MixedPosterior(**PRIORS | plain, kernels=[kernel for kernel, _ in effects.values()])
    for fit in fits(**case):
        assert_matches(fit, oracle)
        kept = kept_draws(fit)
        for place, (effect, (_, labels)) in enumerate(effects.items()):
            variances = oracle.points["variances"][:, place]
            mean, sd = oracle.mean("variances")[place], oracle.sd("variances")[place]
            found = fit.hyper.loc[[f"variance_{effect}[{k}]" for k in range(2)], "mean"]
            np.testing.assert_array_less(np.abs(found - mean), 0.12 * sd)
            for level in (0.1, 0.5, 0.9):
                below = variances <= np.quantile(kept[f"variance_{effect}"], level, axis=0)
                np.testing.assert_allclose(oracle.weights @ below, level, atol=0.075)
            error = fit.random_effects[effect].loc[labels] - oracle.mean("row effects")[place]
            assert (error.abs() < 0.08 * np.sqrt(mean)).all(axis=None)
