"""Text files as people and programs save them: read alike, or refused with the cause."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_cases import load, read


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
    "comment": "# made by hand, today\n" + CLEAN,
    "aligned with spaces": CLEAN.replace(",", "   "),
    "short header": CLEAN.removeprefix("id,").replace(",", "\t"),
    "remarks": CLEAN.replace("\n", ",\n").replace("b,", "b,Remarks").replace("3,", "3,redone"),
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


def test_columns_are_chosen_or_left_out_by_name_or_number():
    assert read(CLEAN, columns=["b", "2"]).columns.tolist() == ["b", "a"]
    assert read(CLEAN, skipped=["a"]).columns.tolist() == ["b"]
    assert read(CLEAN.replace(",b", ",comments")).columns.tolist() == ["a", "comments"]


def test_a_file_without_a_header_keeps_its_first_row():
    table = read("0.5\tNA\t-1\nNA\tNA\tNA\n2\t1.5\t3\n", name="table.txt")
    assert table.fillna(9).to_numpy().tolist() == [[0.5, 9, -1], [9, 9, 9], [2, 1.5, 3]]
    assert table.columns.tolist() == ["y1", "y2", "y3"]


@pytest.mark.parametrize("values", [("0.5", "NA", ".", "-2e3"), ("0", "1", "NA", "2")])
def test_repeated_fields_in_a_long_file_keep_their_places(values):
    rows = [[values[i * j % 7 % 4] for j in (1, 2, 3)] for i in range(4000)]
    text = "id,a,b,c\n" + "".join(f"m{i},{','.join(row)}\n" for i, row in enumerate(rows))
    table = read(text, "predictors")
    expected = pd.read_csv("table.csv", index_col=0, na_values=".")
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


def test_many_distinct_numbers_come_back_exactly():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(250, 200))).add_prefix("x")
    table.iloc[-1, 3] = np.nan
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), table, check_exact=True)


def test_naming_one_code_for_a_gap_keeps_the_guard_against_others():
    text = CLEAN.replace("-0.5", "-999").replace("9,2", "9,?")
    with pytest.raises(ValueError, match="holds -999"):
        read(text, missing=["?"])
    assert read(text, missing=["?", "-999"]).isna().sum().tolist() == [1, 1]
    assert read(text, missing=["?", "NA"]).loc["7", "b"] == -999


def levels(*labels, **details):
    text = "id,site\n" + "".join(f"m{i},{label}\n" for i, label in enumerate(labels))
    return read(text, "both", **details)["site"].cat.categories.tolist()


def test_levels_that_look_the_same_are_one():
    assert levels("S\xe3o Paulo", "Sa\u0303o Paulo", "S\xe3o\xa0 Paulo ") == ["S\xe3o Paulo"]


@pytest.mark.parametrize(
    "labels",
    [("male", "Male"), ("yes", "yes."), ("ab", "\uff41b"), ("12 kg", "9 kg"), ("5%", "7%")],
)
def test_levels_that_may_be_slips_or_numbers_are_queried(labels):
    with pytest.raises(ValueError, match="--categorical 'site'"):
        levels(*labels)
    assert levels(*labels, categorical=["site"]) == sorted(labels)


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
    "other separators": ("a:b\n1:2\n3:4\n", "commas, semicolons, tabs or spaces"),
    "late text": ("a,b\n" + "1,2.5\n" * 5000 + "1,x\n", r"'x' \(line 5002, column 'b'\)"),
    "column of words": ("id,a,sex\nm1,1,f\nm2,2,m\n", r"--y FILE '\^sex'"),
    "code for a gap": (CLEAN.replace("-0.5", "-999"), "--missing y=-999"),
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
        load(name)
