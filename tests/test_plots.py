"""The plots show the fit's numbers, in the right places, for fits of every shape and size."""

import copy
import sys
from dataclasses import replace
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from plot_cases import AWKWARD, MARKERS, case
from sampler_cases import kept_draws
from scipy import stats
from wrapper_cases import short_fit, study

from bsur._plots.genome import natural_order
from bsur._plots.heat_maps import pooled
from bsur._plots.style import BLUE, ORANGE

pytestmark = pytest.mark.filterwarnings("error", "ignore:The fit has not converged")
MAPPED = ["snp7", "snp6", "snp3", "snp2", "snp4", "snp0", "snp5", "snp1"]


@pytest.fixture(autouse=True)
def _no_display():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def fit():
    return case("usual")


def texts(artists):
    return [artist.get_text() for artist in artists]


def points(axes):
    """Of a plot along the genome, from left to right."""
    both = np.concatenate([line.get_xydata() for line in axes.lines[:2]])
    return both[np.argsort(both[:, 0])]


def joined(axes):
    """The names at the ends of each line of a graph, and its colour."""
    names, places = texts(axes.texts), np.array([text.get_position() for text in axes.texts])
    lines = axes.collections[0]

    def nearest(point):
        return names[np.argmin(np.abs(places - point) @ [1, 1])]

    return {
        frozenset([nearest(curve[0]), nearest(curve[-1])]): to_hex(colour)
        for curve, colour in zip(lines.get_segments(), lines.get_colors(), strict=True)
    }


def test_heat_maps_show_the_tables_in_the_order_of_the_map(fit):
    axes = fit.plot.pip(MARKERS.iloc[::-1]).axes[1]
    np.testing.assert_array_equal(axes.images[0].get_array(), fit.pip.loc[MAPPED].T)
    assert texts(axes.get_xticklabels()) == ["2", "10", "X"]
    assert texts(axes.texts) == ["hdl", "ldl", "bmi"]

    axes = fit.plot.coef(responses=["ldl", "hdl"], scale=False).axes[1]
    np.testing.assert_array_equal(axes.images[0].get_array(), fit.coef[["ldl", "hdl"]].T)
    assert texts(axes.get_xticklabels()) == fit.coef.index.tolist()
    scaled = fit.plot.coef().axes[1].images[0].get_array()
    np.testing.assert_allclose(scaled.T * np.sqrt(np.diag(fit.covariance)), fit.coef)


def test_manhattan_and_hotspot_plots_follow_the_map(fit):
    axes = fit.plot.manhattan(MARKERS).axes[0]
    x, y = points(axes).T
    np.testing.assert_array_equal(y, fit.pip.max(axis=1)[MAPPED])
    np.testing.assert_allclose(np.diff(x)[[0, 1, 2, 4, 6]], [1, 3, 1, 4, 4])
    np.testing.assert_allclose(axes.collections[0].get_offsets(), [[x[-1], 1]])
    assert texts(axes.child_axes[0].get_xticklabels()) == ["snp1"]
    heights = points(fit.plot.hotspots(MARKERS).axes[0])[:, 1]
    np.testing.assert_allclose(heights, fit.pip.sum(axis=1)[MAPPED])


def test_one_chromosome_is_drawn_at_its_own_positions(fit):
    axes = fit.plot.manhattan(MARKERS, predictors=["snp1", "snp5"], responses="bmi").axes[0]
    np.testing.assert_array_equal(points(axes), np.c_[[4, 8], fit.pip["bmi"][["snp5", "snp1"]]])
    assert axes.get_xlabel() == "Position on chromosome X"
    assert not axes.collections


def test_predictors_off_the_map_come_last(fit):
    markers = MARKERS.assign(Chromosome=[np.nan, 2, 1, 1, 2, 2, 1, 1]).drop("snp3")
    markers.loc["other"] = 5, 1
    axes = fit.plot.hotspots(markers).axes[0]
    assert texts(axes.get_xticklabels()) == ["1", "2", "unplaced"]
    order = [7, 6, 2, 5, 4, 1, 0, 3]
    np.testing.assert_allclose(points(axes)[:, 1], fit.pip.sum(axis=1).iloc[order])


def test_a_map_of_unnamed_predictors_goes_by_position():
    fit = case("one response")
    for markers in (MARKERS, MARKERS.set_axis(range(1, 9))):
        heights = points(fit.plot.manhattan(markers).axes[0])[:, 1]
        np.testing.assert_array_equal(heights, fit.pip.iloc[[7, 6, 3, 2, 4, 0, 5, 1], 0])
    with pytest.raises(ValueError, match="markers has 7 predictors where the model has 8"):
        fit.plot.manhattan(MARKERS[1:])


@pytest.mark.parametrize(
    ("markers", "message"),
    [
        ("map.csv", "markers must be a data frame"),
        (MARKERS[["POSITION"]], "one column named 'chromosome'"),
        (MARKERS.assign(position=1), "one column named 'position'"),
        (MARKERS.reset_index(), "indexed by predictor, with names such as 'snp0'"),
        (MARKERS.rename(index=str.upper), "its index holds 'SNP0'"),
        (pd.concat([MARKERS, MARKERS[2:3]]), "repeat: 'snp2'"),
        (MARKERS.assign(POSITION=[1, "far"] * 4), "position of 'snp1' .* not 'far'"),
        (MARKERS.assign(POSITION=np.inf), "position of 'snp0' .* finite"),
    ],
)
def test_a_bad_map_is_refused(fit, markers, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit.plot.manhattan(markers)


@given(st.data())
@settings(derandomize=True, max_examples=30, deadline=None)
def test_chromosomes_are_in_natural_order(data):
    for names in (
        ["1", "2", "2A", "2B", "10", "X", "Y", "MT", "scaffold9", "scaffold10"],
        ["chrI", "chrIV", "chrV", "chrIX", "chrX", "chrXVI", "chrM"],
    ):
        assert natural_order(data.draw(st.permutations(names))) == names


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=30), elements=st.floats(-9, 9)),
    st.integers(1, 12),
)
@settings(derandomize=True, deadline=None)
def test_pooling_keeps_the_strongest_of_each_run(values, most):
    cells, run = pooled(values, most)
    assert len(cells) <= most
    for (row, column), cell in np.ndenumerate(cells):
        members = values[row * run : (row + 1) * run, column].tolist()
        assert cell in members
        assert abs(cell) == max(map(abs, members))
    assert len(cells) * run >= len(values)


@pytest.mark.parametrize("cell", [(0, 0), (4321, 77), (10_000, 157)])
def test_one_effect_among_a_million_cells_is_seen_and_names_do_not_collide(fit, cell):
    pip = np.zeros((10_001, 158))
    pip[cell] = 1
    old, large = fit._posterior, copy.copy(fit)
    names = {"predictors": pd.RangeIndex(10_001), "responses": pd.RangeIndex(158)}
    study = replace(old.study, labels=replace(old.labels, **names))
    large._posterior = replace(old, study=study, pip=replace(old.pip, mean=pip))
    figure = large.plot.pip()
    figure.canvas.draw()
    axes = figure.axes[1]
    x, y = axes.transData.transform((cell[0], cell[1])).astype(int)
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]
    darkest = np.multiply(axes.images[0].to_rgba(1.0)[:3], 255)
    assert np.sum(np.abs(pixels[y - 9 : y + 9, x - 9 : x + 9] - darkest).max(axis=2) < 2) >= 20
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 158
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_graphs_join_what_the_tables_join(fit):
    assert joined(fit.plot.graph().axes[0]) == {frozenset(["hdl", "ldl"]): ORANGE}
    assert set(joined(fit.plot.graph(0).axes[0])) == set(map(frozenset, fit.graph(0).edges))
    assert not fit.plot.graph(responses=["hdl", "bmi"]).axes[0].collections[0].get_segments()
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    Y = pd.DataFrame({"u": X["c"], "v": -X["a"] + X["c"], "w": 0}) + rng.normal(0, 0.3, (80, 3))
    plot = short_fit(X, Y).plot
    expected = {frozenset("cu"): ORANGE, frozenset("av"): BLUE, frozenset("cv"): ORANGE}
    assert joined(plot.effects().axes[0]) == expected
    assert joined(plot.effects(predictors="a").axes[0]) == {frozenset("av"): BLUE}
    assert plot.effects(responses="w").texts[0].get_text().startswith("0 signals")


def test_a_crowded_graph_keeps_its_strongest_edges_and_says_so():
    fit = short_fit(None, np.random.default_rng(0).normal(size=(60, 40)), covariance="dense")
    figure = fit.plot.graph()
    partial = fit.partial_corr.abs()
    strongest = sorted(combinations(range(40), 2), key=lambda pair: -partial.iloc[pair])[:600]
    assert set(joined(figure.axes[0])) == {frozenset(map(str, pair)) for pair in strongest}
    assert "780 residual edges" in figure.texts[0].get_text()
    assert "strongest 600" in figure.texts[0].get_text()


def test_rows_of_weight_0_stay_out_of_the_checks():
    X, Y, _ = study()
    Y.iloc[0] = 1000
    fit = short_fit(X, Y, weights=np.r_[0, np.ones(59)])
    assert fit.plot.predictive(responses="bmi").axes[0].get_xlim()[1] < 100


def test_traces_and_agreement_show_each_chain(fit):
    draws = fit._posterior.draws
    included = kept_draws(fit)["coef"] != 0
    (axes,) = fit.plot.traces("model_size").axes
    left = fit.plot.agreement().axes[0]
    for chain in range(2):
        own = included[draws.chain == chain]
        np.testing.assert_array_equal(axes.lines[chain].get_ydata(), own.sum(axis=(1, 2)))
        expected = np.c_[fit.pip.to_numpy().ravel(), own.mean(axis=0).ravel()]
        shown = set(map(tuple, left.lines[1 + chain].get_xydata()))
        assert (
            set(map(tuple, expected[expected[:, 1] > 0.01])) <= shown <= set(map(tuple, expected))
        )
    assert len(fit.plot.traces().axes) == 6


@pytest.fixture(scope="module")
def misfit():
    """Ten responses with weights and gaps. Only the noise of "y7" is not normal."""
    rng = np.random.default_rng(0)
    weights = rng.choice([0.1, 10], 1500)
    noise = rng.normal(size=(1500, 10))
    noise[:, 7] = rng.exponential(size=1500) ** 2
    noise[:, 1] += noise[:, 0]
    x = rng.normal(size=(1500, 1))
    Y = pd.DataFrame(2 * x + 3 * noise / np.sqrt(weights)[:, None]).add_prefix("y")
    Y.iloc[:300, 0] = np.nan
    return short_fit(x, Y, weights=weights), weights


def test_replicates_cover_a_sound_response_and_expose_a_skewed_one(misfit):
    def inside(axes):
        band, observed = (patch.get_data() for patch in axes.patches)
        return np.mean((band.baseline <= observed.values) & (observed.values <= band.values))

    figure = misfit[0].plot.predictive()
    assert len(figure.axes) == 8
    assert figure.axes[0].get_title("left") == "y7"
    (sound,) = misfit[0].plot.predictive(responses="y0").axes
    assert inside(sound) > 0.75 > inside(figure.axes[0])
    assert sound.patches[1].get_data().values.sum() == 1200


def test_residual_checks_match_scipy_and_pandas(misfit):
    fit, weights = misfit
    tails, variance, correlation = fit.plot.residuals().axes
    scores = fit.residuals.mul(np.sqrt(weights), axis=0)
    assert texts(tails.get_legend().get_texts()) == ["y7"]
    expected = stats.norm.ppf(1 - 0.5 / 1500), stats.zscore(scores["y7"]).max()
    np.testing.assert_allclose(tails.lines[0].get_xydata()[-1], expected, rtol=0.02)
    np.testing.assert_allclose(variance.collections[0].get_segments()[0][:, 1], 1, atol=0.2)
    implied, found = correlation.lines[-1].get_xydata().T
    np.testing.assert_allclose(found, scores.corr().to_numpy()[np.triu_indices(10, 1)], atol=0.02)
    assert implied[0] == pytest.approx(0.5**0.5, abs=0.05)


@pytest.mark.parametrize("name", ["pip", "graph", "effects", "predictive"])
def test_names_are_written_as_they_are(name):
    figure = getattr(case("awkward").plot, name)()
    figure.draw_without_rendering()
    written = [text for text in figure.findobj(Text) if text.get_text() in AWKWARD]
    assert set(AWKWARD[:2]) <= set(texts(written))
    assert not any(text.get_parse_math() for text in written)


@pytest.mark.parametrize(
    ("name", "plot", "arguments", "message"),
    [
        ("no predictors", "pip", {}, "the fit has no predictors"),
        ("no predictors", "effects", {}, "the fit has no predictors"),
        ("summary", "predictive", {}, "does not hold its samples' responses"),
        ("usual", "networks", {}, "needs a fit with covariance=bsur.Network"),
        ("usual", "coef", {"responses": "tg"}, "unknown response, 'tg'"),
        ("usual", "hotspots", {"predictors": []}, "predictors is empty"),
        ("usual", "traces", {"quantities": ["rho"]}, "unknown trace, 'rho'"),
        ("usual", "graph", {"threshold": 2}, "threshold must be between 0 and 1"),
    ],
)
def test_a_plot_that_fails_says_why_and_leaves_no_figure(name, plot, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(case(name).plot, plot)(**arguments)
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize("name", ["pip", "manhattan", "graph", "effects", "predictive"])
def test_long_names_stay_inside_the_figure(name):
    figure = getattr(case("long names").plot, name)()
    figure.draw_without_rendering()
    shortened = [text for text in figure.findobj(Text) if "…" in text.get_text()]
    boxes = [text.get_window_extent() for text in shortened if text.get_visible()]
    assert len(boxes) >= 3
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_one_response_has_a_graph_of_one_node():
    assert texts(case("one response").plot.graph().axes[0].texts) == ["0"]


def test_plots_name_their_extra(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="extra 'plot'"):
        fit.plot.pip()
