"""The command line: files as people save them, the results folder, messages and exit codes."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import ENVIRONMENT, SHORT, short_fit, study

import bsur
from bsur._cli import main
from bsur._cli.reading import Hints, read_samples

X, Y, X0 = study()
FIT = ["fit", "--x=X.csv", "--y=Y.csv", "--out=out", *(f"--{k}={v}" for k, v in SHORT.items())]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in (("X", X), ("Y", Y), ("X0", X0)):
        table.to_csv(f"{name}.csv")


def result(name):
    return pd.read_csv(f"out/{name}.csv", index_col=0)


def assert_written(fit):
    for name in ("pip", "coef", "coef_sd", "edge_prob", "covariance", "partial_corr", "hyper"):
        pd.testing.assert_frame_equal(result(name), getattr(fit, name), atol=1e-6)


def test_fit_writes_what_python_returns(capsys):
    Y[::-1].to_csv("Y.csv.gz")
    assert main([*FIT, "--y=Y.csv.gz", "--covariates=X0.csv"]) == 0
    fit = short_fit(X, Y, X0)
    assert_written(fit)
    np.testing.assert_allclose(result("intercept")["intercept"], fit.intercept)
    assert result("selected")["response"].tolist() == fit.selected()["response"].tolist()
    record = json.loads(Path("out/run.json").read_text())
    assert (record["seed"], record["converged"]) == (1, fit.converged)
    output = capsys.readouterr()
    assert output.out == Path("out/summary.txt").read_text()
    assert "read X.csv: 60 samples, 8 columns, ids in 'id'" in output.err
    assert not list(Path().rglob(".bsur-*"))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--selection beta-bernoulli", {"selection": bsur.BetaBernoulli()}),
        (
            "--prob 0.2 --covariance dense",
            {"selection": bsur.Bernoulli(0.2), "covariance": "dense"},
        ),
        ("--no-standardize", {"standardize": False}),
        (
            "--mrf edges.csv --mrf-d -4 --mrf-e 0.5",
            {"selection": bsur.MRF([(("snp1", "hdl"), ("snp3", "bmi"), 2.5)], -4, 0.5)},
        ),
    ],
)
def test_options_reach_the_model(flags, options):
    edges = "Response1;Predictor1;Response2;Predictor2;note;weight\nhdl;snp1;bmi;snp3;x;2,5\n"
    Path("edges.csv").write_text(edges)
    assert main([*FIT, *flags.split()]) == 0
    assert_written(short_fit(X, Y, **options))


def test_a_study_with_gaps_categories_and_random_effects(capsys):
    x, y = X.copy(), Y.copy()
    x.loc["m3", "snp2"] = y.loc["m5", "ldl"] = y.loc["m9"] = np.nan
    covariates = X0.assign(sex=["f", "m"] * 30, batch=["1", "2", "3"] * 20)
    options = {
        "weights": pd.Series(np.linspace(1, 2, 60), X.index, name="weight"),
        "groups": pd.Series(np.arange(60) // 6, X.index, name="cage").astype(str),
        "kinship": X @ X.T / 8,
    }
    for name, table in ({"X": x, "Y": y, "X0": covariates} | options).items():
        table.to_csv(f"{name}.csv")
    flags = ["--covariates=X0.csv", "--categorical=batch", "--missing-predictors=mean"]
    assert main([*FIT, *flags, *(f"--{name}={name}.csv" for name in options)]) == 0
    assert "categorical: 'sex', 'batch'" in capsys.readouterr().err
    covariates = covariates.astype({"batch": "category"})
    fit = short_fit(x, y, covariates, missing_predictors="mean", **options)
    assert_written(fit)
    assert result("covariate_coef").index.tolist() == ["age", "sex[m]", "batch[2]", "batch[3]"]
    imputed = result("imputed")
    assert imputed.index.tolist() == ["m5", "m9", "m9", "m9"]
    assert imputed.loc["m5", "upper"] == pytest.approx(fit.impute().upper.loc["m5", "ldl"])
    effects = result("random_effects").loc["cage"]
    np.testing.assert_allclose(effects["mean"], fit.random_effects["cage"].stack(), atol=1e-6)
    for name in ("signals", "credible_sets"):
        assert result(name)["members"].tolist() == [
            ";".join(m) for m in getattr(fit, name)()["members"]
        ]
    assert len(result("coef_table")) == len(fit.coef_table(min_pip=0.01))


def test_formulas_restrictions_and_marker_kinship_reach_the_model():
    formula, restriction = ["hdl ~ log(age)", "ldl ~ log(age)"], "log(age)[ldl] = 0.5"
    flags = [*(f"--formula={text}" for text in formula), f"--restrict={restriction}"]
    assert main([*FIT, "--covariates=X0.csv", "--kinship=markers", *flags]) == 0
    assert_written(
        short_fit(X, Y, X0, formula=formula, restrictions=restriction, kinship="markers")
    )


def test_labels_without_ids_are_matched_by_position():
    cage = pd.Series(["a", "b", "c"] * 20, name="cage")
    cage.to_csv("cage.csv", index=False)
    assert main([*FIT, "--groups=cage.csv"]) == 0
    assert_written(short_fit(X, Y, groups=cage))


def test_inner_alignment():
    Y[10:].to_csv("Y.csv")
    assert main(FIT) == 2
    assert main([*FIT, "--align=inner"]) == 0
    assert_written(short_fit(X[10:], Y[10:]))


def test_responses_alone():
    assert main([option for option in FIT if option != "--x=X.csv"]) == 0
    assert result("pip").shape == (0, 3)


def test_a_fit_that_has_not_converged_says_so(capsys):
    assert main([*FIT, "--tolerance=1e-6"]) == 0
    assert "has not converged" in capsys.readouterr().err
    assert result("diagnostics")["excess"].iloc[0] > 1


def test_earlier_results_are_kept_unless_forced(capsys):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert main(FIT) == 0
    first = result("pip")
    assert main([*FIT, "--seed=2", "--x=absent.csv"]) == 2  # Refused before anything is read.
    assert "--force" in capsys.readouterr().err
    assert result("pip").equals(first)
    assert main([*FIT, "--seed=2", "--force"]) == 0
    assert not result("pip").equals(first)
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_failed_write_leaves_earlier_results_whole(monkeypatch, capsys):
    assert main(FIT) == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", full_disk)
    assert main([*FIT, "--seed=2", "--force"]) == 1
    assert "No space left" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_names_that_look_like_formulas_stay_text():
    X.rename(columns={"snp1": "=1+1"}).to_csv("X.csv")
    Y.rename(columns={"hdl": "@hdl", "ldl": "-ldl"}).to_csv("Y.csv")
    assert main(FIT) == 0
    assert result("coef").loc["'=1+1", "'-ldl"] < 0
    assert set(result("selected").loc["'=1+1", "response"]) == {"'@hdl", "'-ldl"}
    for path in Path("out").glob("*.csv"):
        assert not re.search(r'(^|,)"?(=|@|-ldl)', path.read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--x absent.csv", 2, "cannot read absent.csv"),
        ("--x .", 2, "cannot read ."),
        ("--x Y.csv", 2, "hdl"),
        ("--out X.csv/out", 2, "X.csv is not one"),
        ("--mrf X0.csv", 2, "lacks the columns 'predictor1'"),
        ("--mrf-d -3", 2, "--mrf-d belongs to the mrf prior"),
        ("--selection bernoulli", 2, "needs --prob"),
        ("--fdr 5", 2, "--fdr must be between"),
        ("--chains 0", 2, "chains"),
        ("--id-column mouse", 2, "no file has the --id-column 'mouse'"),
        ("--categorical sex", 2, "--covariates has no column 'sex'"),
        ("--restrict age[hdl]=0", 2, "no term 'age'"),
        ("--memory-limit 100", 1, "memory"),
    ],
)
def test_errors_are_messages(flags, status, message, capsys):
    assert main([*FIT, *flags.split()]) == status
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_demo_recovers_its_study():
    command = [sys.executable, "-m", "bsur", "demo"]
    output = subprocess.check_output(command, env=ENVIRONMENT, text=True)
    assert "The fit converged" in output
    assert int(re.search(r"effects +(\d+) of 14 found", output)[1]) >= 13
    assert "5 of 5 found" in output
    assert re.search(r"(marker\d+) ranked first; the true one is \1$", output, re.MULTILINE)


CLEAN = "id,a,b\n7,1,-0.5\n8,0,1250.25\n9,2,3\n010,1,4e-2\n"
TABLE = pd.DataFrame(
    {"a": [1.0, 0, 2, 1], "b": [-0.5, 1250.25, 3, 0.04]}, pd.Index(["7", "8", "9", "010"])
)
SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n8", "\n\n  \n,,\n8") + ",,\n\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "title": "Study 12,,\nExported,2020-01-02\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
    "booleans": CLEAN.replace("7,1", "7,TRUE").replace("8,0", "8,False"),
    "unnamed ids": CLEAN.removeprefix("id"),
    "other id name": CLEAN.replace("id", "Sample ID"),
    "ids last": re.sub(r"(?m)^([^,]+),(.*)$", r"\2,\1", CLEAN),
    "row numbers beside ids": "".join(
        f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())
    ),
}


def read(text, **hints):
    Path("table.csv").write_bytes(text.encode())
    return read_samples(Path("table.csv"), Hints(**hints))


@pytest.mark.parametrize("variant", SAME)
def test_files_as_people_save_them(variant):
    pd.testing.assert_frame_equal(read(SAME[variant]), TABLE, check_names=False)


def test_a_first_column_of_text_holds_ids():
    assert read("mouse,a\nm1,1\nNA2,2\n").index.tolist() == ["m1", "NA2"]


@pytest.mark.parametrize("header", ["a,b", "0,1"])
def test_a_file_without_ids_keeps_every_column(header):
    table = read(f"{header}\n1,0.5\n0,2\n2,3\n1,4\n")
    assert table.to_numpy().tolist() == [[1, 0.5], [0, 2], [2, 3], [1, 4]]


def test_hints_settle_what_is_in_doubt():
    text = CLEAN.replace("id", "mouse")
    assert read(text, id_columns=["mouse"]).columns.tolist() == ["a", "b"]
    assert read(text, data_columns=["mouse"]).columns.tolist() == ["mouse", "a", "b"]
    assert read(CLEAN, data_columns=["id"]).columns.tolist() == ["id", "a", "b"]
    assert read("id;a\nx;1,250\n", decimal=",").loc["x", "a"] == 1.25


REFUSED = {
    "empty": ("\n", "is empty"),
    "header only": ("id,a\n", "no rows below the header"),
    "no header": ("1,0.5\n0,2\n", "line 1 holds numbers where the header should be"),
    "no header, with ids": ("m1,0.5\nm2,2\n", "line 1 holds numbers"),
    "unnamed column": (CLEAN.replace("a,", ","), "no name for column 2"),
    "repeated header": (CLEAN.replace("b", "a"), "names repeat: 'a'"),
    "short row": (CLEAN.replace("9,2,3", "9,2"), "line 4 has 2 fields"),
    "long row": (CLEAN.replace("1250", "1,250"), "line 3 has 4 fields"),
    "late long row": ("a,b\n" + "1,2\n" * 50 + "1,2,3\n", "line 52 has 3 fields"),
    "gap in a single column": ("a\n0.5\n\n2\n", "line 3 is empty"),
    "empty row without ids": ("a,b\n0.5,1\n,\n2,3\n", "line 3 is empty: write NA"),
    "text": (CLEAN.replace("9,2", "9,#DIV/0!"), r"'#DIV/0!' \(line 4, column 'a'\)"),
    "underscore": (CLEAN.replace("9,2", "9,1_2"), "'1_2'"),
    "spaces as separators": ("a b\n1 2\n3 4\n", "commas, semicolons or tabs"),
    "thousands": (CLEAN.replace("1250.25", '"1,250"'), "different marks"),
    "comma in doubt": ("id;a\nx;1,250\ny;12\n", "'1,250'.*--decimal ','"),
    "point in doubt": ("id;a\nx;1.250\ny;12\n", r"'1.250'.*--decimal '\.'"),
    "numeric ids": (CLEAN.replace("id", "mouse"), "--id-column 'mouse' or --data-column"),
    "numeric ids within": ("a,no,b\n1,1,0\n0,2,1\n1,3,1\n1,4,0\n", "--id-column 'no'"),
    "data named like ids": ("sample,a\n0.5,1\n0.7,2\n", "--data-column 'sample'"),
    "two id columns": ("id,sample,a\n1,2,3\n", "'id', 'sample' all look like"),
    "categories first": ("sex,a\nf,1\nm,2\nf,3\n", "column 'sex' repeat: 'f'"),
    "absent id": (CLEAN.replace("9,2", ",2"), "line 4 has no sample id"),
    "totals": (CLEAN + "Total,4,1252.79\n", "'Total', looks like a summary"),
}


@pytest.mark.parametrize("variant", REFUSED)
def test_files_that_are_broken_or_ambiguous_are_refused(variant):
    text, message = REFUSED[variant]
    with pytest.raises(ValueError, match=rf"^table\.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("table.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("table.csv.gz", gzip.compress(CLEAN.encode())[:-12], "ended before"),
        ("table.csv.gz", CLEAN.encode(), "Not a gzipped file"),
    ],
    ids=["utf-16", "truncated", "not gzipped"],
)
def test_files_that_are_not_text_are_refused(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_samples(Path(name), Hints())
