"""The core's random draws and its log gamma function against SciPy."""

import numpy as np
import pytest
from scipy import special, stats

COUNT = 50_000
LEVEL = 1e-6


@pytest.fixture
def draw(probe):
    def draws(name, *parameters, seed=1, stream=0):
        return probe("draw", name, seed, stream, COUNT, *parameters)[0]

    return draws


@pytest.mark.parametrize(
    ("name", "distribution"),
    [
        ("uniform", stats.uniform()),
        ("normal", stats.norm()),
        ("sliced_gamma", stats.gamma(3)),
        *(("gamma", stats.gamma(shape)) for shape in (0.05, 0.5, 1, 1.3, 7, 1e6)),
        *(("beta", stats.beta(*pair)) for pair in ((0.1, 1), (0.5, 0.5), (2, 5), (1, 5000))),
    ],
)
def test_continuous_draws(draw, name, distribution):
    levels = distribution.cdf(draw(name, *distribution.args))
    assert stats.kstest(levels, "uniform").pvalue > LEVEL
    for tail in (levels < 0.002, levels > 0.998):
        assert stats.binomtest(tail.sum(), COUNT, 0.002).pvalue > LEVEL
    assert stats.pearsonr(levels[1:], levels[:-1]).pvalue > LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("below", [7], dict.fromkeys(range(7), 1 / 7)),
        ("categorical", [8, 0, 1, 0, 5, 2, 0], {1: 1 / 8, 3: 5 / 8, 4: 2 / 8}),
        ("shuffle", [], dict.fromkeys([123, 132, 213, 231, 312, 321], 1 / 6)),
        ("accept", [np.log(0.7)], {0: 0.3, 1: 0.7}),
        ("accept", [np.log(0.02)], {0: 0.98, 1: 0.02}),
    ],
)
def test_discrete_draws(draw, name, parameters, expected):
    values, counts = np.unique(draw(name, *parameters), return_counts=True)
    assert values.tolist() == list(expected)
    assert stats.chisquare(counts, COUNT * np.array(list(expected.values()))).pvalue > LEVEL


def test_extreme_shapes_stay_inside_the_support(draw):
    assert draw("gamma", 1e-6).min() > 0
    shares = draw("beta", 1e-3, 1e-3)
    assert shares.min() > 0
    assert shares.max() < 1


def test_neighbouring_seeds_and_streams_are_unrelated(draw):
    runs = [draw("uniform", seed=seed, stream=stream) for seed in (0, 1) for stream in (0, 1)]
    assert np.abs(np.corrcoef(runs) - np.eye(4)).max() < 4.5 / np.sqrt(COUNT)


def test_log_gamma(probe):
    points = np.concatenate([np.geomspace(1e-12, 1e12, 200), np.arange(0.5, 15, 0.25)])
    found = probe("log_gamma", points)[0]
    np.testing.assert_allclose(found, special.gammaln(points), rtol=1e-13, atol=1e-13)
