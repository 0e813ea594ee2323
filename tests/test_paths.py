"""However the data are stored, laid out or shaped, the posterior is the same."""

import numpy as np
import pytest
from sampler_cases import MODEL, correlated, genotype_study

import bsur

# More rows than a tile and more columns than a vector run, and neither a round number.
X, Y = genotype_study(530, 70, 4)
Y = Y + correlated(*Y.shape, 0.5, np.random.default_rng(1)) * 2.5
COVARIATES = X[:, [3]] + np.random.default_rng(2).normal(size=(len(X), 2))
SHORT = MODEL | {"chains": 3, "draws": 100, "tune": 60, "seed": 1}
LONG = MODEL | {"chains": 4, "draws": 3000, "tune": 400, "seed": 1}
TABLES = ("pip", "coef", "coef_sd", "intercept", "covariate_coef", "edge_prob", "covariance")


def assert_same_draws(fit, other):
    for name in TABLES:
        np.testing.assert_array_equal(getattr(fit, name), getattr(other, name), err_msg=name)


def assert_same_posterior(fit, other, predictors=slice(None)):
    """`predictors` picks those of `fit` that `other` has."""
    np.testing.assert_allclose(fit.pip.to_numpy()[predictors], other.pip, atol=0.04)
    np.testing.assert_allclose(fit.edge_prob, other.edge_prob, atol=0.04)
    gap = np.abs(fit.coef.to_numpy()[predictors] - other.coef)
    np.testing.assert_array_less(gap, 0.15 * other.coef_sd + 0.002)
    np.testing.assert_allclose(fit.covariance, other.covariance, rtol=0.02, atol=0.05)


@pytest.fixture(scope="module")
def reference():
    fit = bsur.fit(X, Y, COVARIATES, **LONG | {"seed": 2}, layout=bsur.Layout(stream=False))
    assert ((fit.pip > 0.1) & (fit.pip < 0.9)).sum(axis=None) >= 4  # There is something to match.
    return fit


@pytest.mark.parametrize(
    "layout",
    [
        bsur.Layout(stream=True, block_size=32, panel_size=20),
        bsur.Layout(stream=False, block_size=17, panel_size=0),
        bsur.Layout(stream=False, block_size=5, panel_size=33),
    ],
    ids=["streamed", "no-panel", "small-blocks"],
)
def test_layouts_agree(reference, layout):
    assert_same_posterior(bsur.fit(X, Y, COVARIATES, **LONG, layout=layout), reference)


@pytest.mark.parametrize("stream", [False, True])
def test_genotypes_agree_with_the_same_values_as_general_numbers(reference, stream):
    fit = bsur.fit(X + 0.25, Y, COVARIATES, **LONG, layout=bsur.Layout(stream=stream))
    assert_same_posterior(fit, reference)
    np.testing.assert_allclose(
        fit.predict(X + 0.25, COVARIATES), reference.predict(X, COVARIATES), atol=0.1
    )


def memory_mapped(values, folder):
    np.save(folder / "x.npy", values.astype(np.int8))
    return np.load(folder / "x.npy", mmap_mode="r")


STORAGES = {
    "int8": lambda values, _: values.astype(np.int8, order="F"),
    "uint8": lambda values, _: values.astype(np.uint8),
    "int64": lambda values, _: values.astype(np.int64),
    "float32": lambda values, _: values.astype(np.float32),
    "c-order": lambda values, _: np.ascontiguousarray(values),
    "strided": lambda values, _: np.repeat(values[::-1], 2, axis=1)[::-1, ::2],
    "memory-mapped": memory_mapped,
}


@pytest.mark.parametrize("stream", [False, True], ids=["gram", "streamed"])
@pytest.mark.parametrize("values", [X, X**2], ids=["genotypes", "general"])
def test_storage_does_not_change_the_draws(values, stream, tmp_path):
    options = SHORT | {"chains": 1, "draws": 20, "layout": bsur.Layout(stream=stream)}
    expected = bsur.fit(np.asfortranarray(values), Y, COVARIATES, **options)
    for store in STORAGES.values():
        assert_same_draws(bsur.fit(store(values, tmp_path), Y, COVARIATES, **options), expected)


@pytest.mark.parametrize("stream", [False, True], ids=["gram", "streamed"])
def test_the_seed_fixes_the_draws_on_any_number_of_cores(stream):
    X, Y = genotype_study(50, 300, 3)  # Enough predictors for the set-up to be shared out.
    options = SHORT | {"draws": None, "tune": None, "tolerance": 0.05}
    options["layout"] = bsur.Layout(stream=stream)
    one = bsur.fit(X, Y, **options, cores=1)
    for cores in (2, 5):
        assert_same_draws(bsur.fit(X, Y, **options, cores=cores), one)
    assert not bsur.fit(X, Y, **options | {"seed": 2}).pip.equals(one.pip)


def test_one_response_agrees_with_its_column_of_a_diagonal_fit():
    def model(responses):
        """With the slab and tau pinned, the responses share nothing."""
        covariance = bsur.Diagonal(nu=responses + 2, tau=(1e9, 1e9))
        return {"selection": bsur.Bernoulli(0.05), "covariance": covariance, "slab": (1e9, 5e7)}

    together = bsur.fit(X, Y[:, :2], **LONG | model(2))
    alone = bsur.fit(X, Y[:, 0], **LONG | model(1))
    np.testing.assert_allclose(alone.pip.iloc[:, 0], together.pip.iloc[:, 0], atol=0.03)
    assert alone.covariance.iloc[0, 0] == pytest.approx(together.covariance.iloc[0, 0], rel=0.01)


def test_no_candidates_agrees_with_all_candidates_barred():
    barred = bsur.fit(X[:, :3], Y, COVARIATES, **LONG | {"selection": bsur.Bernoulli(0)})
    assert not barred.pip.any(axis=None)
    assert_same_posterior(barred, bsur.fit(None, Y, COVARIATES, **LONG), slice(0))


def test_predictors_without_information_change_nothing():
    options = LONG | {"selection": bsur.Bernoulli(0.05)}
    idle = np.column_stack([np.zeros(len(X)), np.full(len(X), 0.1), 2 * COVARIATES[:, 0] - 1])
    fit = bsur.fit(np.column_stack([idle, X]), Y, COVARIATES, **options)
    assert not fit.pip[:3].any(axis=None)
    assert not fit.coef[:3].any(axis=None)
    assert_same_posterior(fit, bsur.fit(X, Y, COVARIATES, **options), slice(3, None))


@pytest.mark.parametrize("stream", [False, True], ids=["gram", "streamed"])
def test_one_chain_shares_a_hotspot_with_its_copy_in_another_block(stream):
    X, Y = genotype_study(150, 40, 4)
    X[:, -2] = 2 - X[:, 10]
    layout = bsur.Layout(stream=stream, block_size=16)
    fit = bsur.fit(X, Y + 1.5 * X[:, [10]], **LONG | {"chains": 1, "draws": 6000}, layout=layout)
    np.testing.assert_allclose(fit.pip.iloc[10], fit.pip.iloc[-2], atol=0.08)
    assert (fit.pip.iloc[10] + fit.pip.iloc[-2] > 0.97).all()
    np.testing.assert_allclose(fit.coef.iloc[10] - fit.coef.iloc[-2], 2.2, atol=0.35)


@pytest.mark.parametrize("stream", [False, True], ids=["gram", "streamed"])
def test_far_more_predictors_than_samples(stream):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 1500))
    Y = 2 * X[:, [7, 1400]] + 0.5 * rng.normal(size=(40, 2))
    options = SHORT | {"selection": bsur.Bernoulli(0.001), "layout": bsur.Layout(stream=stream)}
    fit = bsur.fit(X, Y, **options)
    assert np.argwhere(fit.pip > 0.5).tolist() == [[7, 0], [1400, 1]]
    np.testing.assert_allclose(fit.coef.to_numpy()[[7, 1400], [0, 1]], 2, atol=0.3)


@pytest.mark.parametrize("prior", [bsur.Sparse(32, (2, 2), (1, 10)), bsur.Dense(32, (2, 2))])
def test_more_responses_than_samples(prior):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(20, 5)), rng.normal(size=(20, 30))
    Y[:, 1] = Y[:, 0] + 0.1 * Y[:, 1]
    Y[:, 2] += 5 * X[:, 0]
    fit = bsur.fit(X, Y, **SHORT | {"covariance": prior, "draws": 300})
    assert fit.pip.iloc[0, 2] > 0.9
    assert fit.edge_prob.iloc[0, 1] > 0.9
    assert np.linalg.eigvalsh(fit.covariance).min() > 0
