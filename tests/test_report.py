"""The HTML report, and what a notebook shows of a fit and its plots."""

import pickle
import subprocess
import sys
from base64 import b64decode
from collections import defaultdict
from html.parser import HTMLParser
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from plot_cases import AWKWARD, MARKERS, case
from wrapper_cases import ENVIRONMENT, short_fit, study

import bsur

pytestmark = pytest.mark.filterwarnings("error", "ignore:The fit has not converged")


class Page(HTMLParser):
    """The attributes and the text of each kind of element, and the cells of each table row."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self.rows, self._tag = (
            defaultdict(list),
            defaultdict(list),
            [],
            "",
        )
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.elements[tag].append(dict(attributes))
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        if data.strip():
            self.text[self._tag].append(data)
            if self._tag == "td":
                self.rows[-1].append(data)


def report(fit, folder, markers=None):
    fit.report(folder / "report.html", markers)
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def test_the_report_holds_everything_and_leaves_pyplot_alone(tmp_path):
    fit = case("usual")
    matplotlib.use("agg")
    own = pyplot.figure()
    with matplotlib.rc_context({"figure.facecolor": "black", "text.usetex": True}):
        settings, figures = dict(matplotlib.rcParams), pyplot.get_fignums()
        page = report(fit, tmp_path, MARKERS)
        assert dict(matplotlib.rcParams) == settings
    assert (pyplot.get_fignums(), pyplot.gcf()) == (figures, own)
    pyplot.close(own)

    assert any(text.startswith("The fit has not converged") for text in page.text["p"])
    assert ["snp1", "chrX", "8", "hdl", "1.000"] in [row[:5] for row in page.rows]
    assert ["hdl", "ldl", "1.000", f"{fit.partial_corr.loc['hdl', 'ldl']:.3f}"] in page.rows
    assert len(page.elements["img"]) == 10
    for image in page.elements["img"]:
        data = b64decode(image["src"].removeprefix("data:image/png;base64,"), validate=True)
        pixels = pyplot.imread(BytesIO(data))
        assert pixels[0, 0].min() == 1 > pixels.mean()
    anchors = [f"#{heading['id']}" for heading in page.elements["h2"]]
    assert [link["href"] for link in page.elements["a"]] == anchors
    assert not {"script", "link"} & set(page.elements)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.parametrize(
    ("name", "absent", "pictures"),
    [
        ("one response", "Residual graph", 7),
        ("no predictors", "Signals", 5),
        ("summary", "Predictive checks", 8),
    ],
)
def test_the_report_leaves_out_what_a_fit_lacks(name, absent, pictures, tmp_path):
    page = report(case(name), tmp_path)
    every = {"Signals", "Residual graph", "Other parameters", "Convergence", "Predictive checks"}
    assert every - set(page.text["h2"]) == {absent}
    assert len(page.elements["img"]) == pictures


@pytest.mark.parametrize("name", ["awkward", "summary"])
def test_a_loaded_fit_has_the_same_report_without_x(name, tmp_path):
    case(name).save(tmp_path / "fit.bsur")
    original, loaded = (report(f, tmp_path) for f in (case(name), bsur.load(tmp_path / "fit.bsur")))
    assert loaded.rows == original.rows
    assert loaded.elements["img"] == original.elements["img"]


def test_the_report_has_the_tables_of_guided_priors(tmp_path):
    X, Y, _ = study()
    selection = bsur.MetaCovariates(X.std().to_frame("spread"))
    network = bsur.Network({"near": np.array([[0, 3, 1], [3, 0, 2], [1, 2, 0]])})
    fit = short_fit(X, Y, selection=selection, covariance=network)
    page = report(fit, tmp_path)
    assert ["spread", f"{fit.theta.loc['spread', 'estimate']:.4g}"] in [r[:2] for r in page.rows]
    assert ["probability", "near"] in [row[:2] for row in page.rows]
    assert "The graph against each network." in page.text["figcaption"]


def test_names_stay_text(tmp_path):
    fit = case("awkward")
    page, view = report(fit, tmp_path), Page(fit._repr_html_())
    assert {*AWKWARD, r"$\snp$<b>", "<i>age"} <= set(page.text["td"])
    assert [r"$\snp$<b>", AWKWARD[0]] in [row[:2] for row in view.rows]
    assert not {"script", "b", "i"} & {*page.elements, *view.elements}
    assert "mathjax_ignore" in view.elements["div"][0]["class"]


def test_a_failed_report_keeps_the_earlier_one(tmp_path, monkeypatch):
    path, fit = tmp_path / "report.html", case("usual")
    path.write_text("earlier")
    with pytest.raises(ValueError, match="one column named 'position'"):
        fit.report(path, MARKERS[["Chromosome"]])
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        fit.report(tmp_path / "absent" / "report.html")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="extra 'plot'"):
        fit.report(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


def test_a_fit_shows_in_a_notebook_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    view = Page(case("usual")._repr_html_())
    assert view.text["p"][0].startswith("60 samples, 8 predictors, 3 responses")
    assert ["snp1", "hdl"] in [row[:2] for row in view.rows]
    assert ["age", "hdl"] in [row[:2] for row in Page(case("no predictors")._repr_html_()).rows]


# IPython's shell and inline backend are what a notebook's kernel runs.
NOTEBOOK = """
import pickle, sys
from IPython.core.interactiveshell import InteractiveShell

class Shell(InteractiveShell):
    def enable_gui(self, gui=None):
        "There is no event loop to start."

shell, shown = Shell.instance(), []
shell.display_pub.publish = lambda data, **_: shown.append(data)
shell.displayhook.write_format_data = lambda data, _: shown.append(data)
shell.displayhook.write_output_prompt = str
shell.user_ns["fit"] = pickle.load(sys.stdin.buffer)
for cell in sys.argv[1:]:
    shown.clear()
    shell.run_cell(cell, store_history=True).raise_error()
    print(sum("image/png" in data for data in shown), sum("text/html" in data for data in shown))
"""


def test_a_notebook_shows_each_plot_once(tmp_path):
    cells = {
        "fit": "0 1",
        "fit.plot.graph()": "1 0",
        "figure = fit.plot.graph()": "1 0",
        "figure": "1 0",
        "fit.plot.graph()\nfit.plot.effects()": "2 0",
    }
    inline = {
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "IPYTHONDIR": str(tmp_path),
    }
    done = subprocess.run(
        [sys.executable, "-c", NOTEBOOK, *cells],
        input=pickle.dumps(case("usual")),
        capture_output=True,
        env=ENVIRONMENT | inline,
    )
    assert done.stdout.decode().splitlines() == list(cells.values()), done.stderr.decode()
