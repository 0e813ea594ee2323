"""A saved fit gives what the original gave, and its file is safe to write and to open."""

import errno
import json
import os
import pickle
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from saved_cases import CASES, DATA, FIXTURES, GAPPY, WHOLE, X, plain, results
from wrapper_cases import short_fit

import bsur

MANIFEST = "bsur-fit.json"


@cache
def case(name):
    return CASES[name][0]()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.bsur"


def reloaded(fit, path, **options):
    fit.save(path)
    return bsur.load(path, **options)


def rewrite(path, change):
    """Edits the manifest, and leaves a sound zip."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(manifest := json.loads(members[MANIFEST]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", CASES)
def test_everything_survives_exactly(name, path):
    fit = case(name)
    expected = results(name, fit)
    for other in (reloaded(fit, path), pickle.loads(pickle.dumps(fit))):
        for key, table in results(name, other).items():
            assert_frame_equal(table, expected[key], check_exact=True, obj=key)
        assert (other.summary(), repr(other)) == (fit.summary(), repr(fit))
        assert other.graph(0.1).adj == fit.graph(0.1).adj


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_fit_saves_to_the_same_bytes(name, path):
    loaded = reloaded(case(name), path)
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("folder", ["format1"])
def test_the_stored_fixtures_open_whole(folder, name):
    """If this fails, mend the reader. The fixtures stand for users' files, and never change."""
    found = results(name, bsur.load(FIXTURES / folder / f"{name}.bsur"))
    for key, expected in json.loads((FIXTURES / folder / f"{name}.json").read_text()).items():
        table = plain(found[key])
        assert table["rows"] == expected["rows"], key
        for column, values in expected["columns"].items():
            if values and isinstance(values[0], float):
                values = pytest.approx(values, rel=1e-7, abs=1e-9, nan_ok=True)
            assert table["columns"][column] == values, (key, column)


def test_the_network_plot_survives(path):
    def points(fit):
        axes = fit.plot.networks().axes
        return [line.get_xydata().tobytes() for axis in axes for line in axis.lines]

    assert points(reloaded(case("formulas"), path)) == points(case("formulas")) != []


def test_what_needs_x_or_the_chains_says_so(path):
    loaded = reloaded(case("categories"), path)
    new = CASES["categories"][1] | {"kinship": None}
    needs = loaded.loo, loaded.waic, loaded.impute, loaded.log_likelihood
    for call in (*needs, lambda: loaded.signals(purity=0.123), lambda: loaded.predict(**new)):
        with pytest.raises(RuntimeError, match=r"bsur.load\(path, X=X\)"):
            call()
    with pytest.raises(RuntimeError, match="cannot be extended"):
        loaded.extend(10)


@pytest.mark.filterwarnings("ignore:loo.. is unreliable")
@pytest.mark.parametrize(("name", "x"), [("formulas", GAPPY), ("categories", X)])
def test_x_can_be_given_back_in_any_order(name, x, path):
    fit = case(name)
    loaded = reloaded(fit, path, X=x.iloc[::-1, ::-1])
    assert_frame_equal(loaded.loo().pointwise, fit.loo().pointwise)
    assert_frame_equal(loaded.impute().sd, fit.impute().sd)
    assert_frame_equal(loaded.signals(purity=0.9), case(name).signals(purity=0.9))
    new = CASES[name][1] | {"kinship": None}
    assert_frame_equal(loaded.predict(**new), fit.predict(**new))


def test_another_x_is_refused(path):
    case("categories").save(path)
    with pytest.raises(ValueError, match="X is not the one that was fitted"):
        bsur.load(path, X=X.to_numpy()[::-1])
    with pytest.raises(ValueError, match="X lacks the sample 'mús0'"):
        bsur.load(path, X=X[1:])
    with pytest.raises(ValueError, match="summary statistics"):
        reloaded(case("summary"), path, X=X)


def test_a_fit_without_predictors_lacks_only_the_chains(path):
    fit = case("no_predictors")
    assert_frame_equal(reloaded(fit, path).log_likelihood(), fit.log_likelihood())


@pytest.mark.parametrize(
    "formula",
    [
        ". - site",
        "Q('dose level') + standardize(age) + C(site, Treatment('west'))",
        "np.where(age > 40, 1, 0) + {age ** 2} + site.isin(['west'])",
        "C(batch, levels=[2, 0, 1]):cc(age, df=3)",
        "1",
    ],
)
def test_usual_formulas_need_no_trust(formula, path):
    fit = short_fit(None, WHOLE["hdl"], DATA, formula=formula)
    assert_frame_equal(reloaded(fit, path).predict(None, DATA[:4]), fit.predict(None, DATA[:4]))


def test_a_formula_keeps_the_types_of_its_variables(path):
    data = DATA.astype({"age": "float16", "batch": "Int64", "site": object})
    data["day"] = pd.date_range("2020", periods=len(data), freq="17D", tz="Europe/Paris")
    fit = short_fit(None, WHOLE, data, formula="scale(age) + C(batch) + site + I(day.dt.month)")
    assert_frame_equal(reloaded(fit, path).predict(None, data), fit.fitted, check_exact=True)


def test_an_unusual_formula_needs_trust(path):
    fit = short_fit(None, WHOLE, DATA, formula="age.map(lambda a: a % 7)")
    loaded = reloaded(fit, path)
    assert_frame_equal(loaded.fitted, fit.fitted)
    with pytest.raises(ValueError, match="trusted=True"):
        loaded.predict(None, DATA)
    for other in (bsur.load(path, trusted=True), pickle.loads(pickle.dumps(fit))):
        assert_frame_equal(other.predict(None, DATA), fit.fitted)


@pytest.mark.parametrize("clone", [lambda fit: fit, lambda fit: pickle.loads(pickle.dumps(fit))])
@pytest.mark.parametrize("call", ["open({}, 'w')", "np.savetxt({}, age)", "age.to_csv({})"])
def test_a_formula_in_a_file_cannot_write_files(call, clone, path):
    short_fit(None, WHOLE, DATA, formula="age").save(path)
    written = path.with_name("written")
    formula = "age + " + call.format(repr(written.as_posix()))
    rewrite(path, lambda manifest: manifest["data"]["equations"][0].update(formula=formula))
    with pytest.raises(ValueError, match="could run any code"):
        clone(bsur.load(path)).predict(None, DATA)
    assert not written.exists()


def test_a_formula_that_codes_differently_is_refused(path):
    short_fit(None, WHOLE, DATA, formula="scale(age)").save(path)
    changed = "scale(age, ddof=0)"
    rewrite(path, lambda manifest: manifest["data"]["equations"][0].update(formula=changed))
    with pytest.raises(ValueError, match="no longer codes the fitted rows"):
        bsur.load(path).predict(None, DATA)


def test_the_file_opens_without_bsur(path):
    case("categories").save(path)
    with np.load(path, allow_pickle=False) as file:
        manifest = json.loads(file[MANIFEST], parse_constant=pytest.fail)
        pip = file[manifest["posterior"]["pip"]["mean"]["$array"]]
    assert manifest["labels"]["responses"]["$labels"]["values"] == ["hdl", "ldl", "größe"]
    np.testing.assert_array_equal(pip, case("categories").pip)


def test_save_replaces_only_a_saved_fit_or_an_empty_file(path):
    path.touch()
    case("summary").save(path)
    path.write_bytes(path.read_bytes()[:500])
    assert len(reloaded(case("no_predictors"), path).pip) == 0
    (table := path.with_name("y.csv")).write_text("id,hdl\n")
    np.savez(arrays := path.with_name("x.npz"), X)
    for other in (table, arrays, path.parent):
        with pytest.raises(FileExistsError, match="not a saved fit"):
            case("summary").save(other)
    assert table.read_text() == "id,hdl\n"
    for other in (table, arrays):
        with pytest.raises(ValueError, match="not a fit that bsur has saved"):
            bsur.load(other)
    with pytest.raises(FileNotFoundError):
        bsur.load(path.with_name("absent"))


def test_a_full_disk_leaves_the_earlier_file(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    case("summary").save(path)
    earlier = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        case("formulas").save(path)
    assert path.read_bytes() == earlier
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=99), "format 99.*upgrade bsur"),
        (lambda manifest: manifest.pop("posterior"), "damaged"),
        (lambda manifest: manifest.update(fitted=manifest["posterior"]["coef"]), "damaged.*shape"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_refused(change, message, path):
    case("summary").save(path)
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        bsur.load(path)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_damage_is_refused_or_harmless(tmp_path_factory, data):
    sound = FIXTURES / "format1" / "summary.bsur"
    content = bytearray(sound.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1) | st.integers(-3000, -1))
    path = tmp_path_factory.getbasetemp() / "damaged.bsur"
    path.write_bytes(content[:at])
    with pytest.raises(ValueError, match=r"truncated|not a fit"):
        bsur.load(path)
    content[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        loaded = bsur.load(path)
    except ValueError as error:
        assert str(path) in str(error)  # noqa: PT017
    else:
        assert pickle.dumps(loaded) == pickle.dumps(bsur.load(sound))


def test_a_label_of_an_unknown_type_is_named_and_still_pickles(path):
    fit = short_fit(None, WHOLE.set_axis(pd.Index([frozenset("a"), "b", "c"]), axis=1))
    with pytest.raises(TypeError, match=r"cannot save the label .*frozenset"):
        fit.save(path)
    assert not path.exists()
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).covariance, fit.covariance)
