"""The formats beside plain text: each gives the same table, with genotypes in 8 bits."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_cases import RUN, X, Y, assert_written, load, read, result, run, write_bed
from wrapper_cases import short_fit

GENOTYPES = X.astype(int)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_raw(name, table):
    people = pd.DataFrame({"FID": "f", "IID": table.index, "PAT": 0, "MAT": 0, "SEX": 1})
    counts = table.add_suffix("_A").reset_index(drop=True).astype("Int64")
    joined = pd.concat([people.assign(PHENOTYPE=-9), counts], axis=1)
    joined.to_csv(name, sep=" ", index=False, na_rep="NA")


def write_cross(name, table):
    codes = table.map(lambda count: "-" if count != count else "AHB"[int(count)])
    the_map = pd.DataFrame([["1"] * 8, range(0, 80, 10)], ["", ""], table.columns)
    pd.concat([the_map, codes]).rename_axis("id").to_csv(name)


def write_parquet(name, table, **options):
    pytest.importorskip("pyarrow")
    table.to_parquet(name, **options)


WRITERS = {
    "x.csv": lambda name, table: table.to_csv(name),
    "x.tsv.gz": lambda name, table: table.to_csv(name, sep="\t"),
    "r.txt": lambda name, table: table.to_csv(name, sep="\t", index_label=False, na_rep="NA"),
    "columns.txt": lambda name, table: table.T.to_csv(name, sep="\t", index_label="snpid"),
    "index.parquet": write_parquet,
    "unnamed.parquet": lambda name, table: write_parquet(name, table.rename_axis(None)),
    "plain.parquet": lambda name, table: write_parquet(name, table.reset_index(), index=False),
    "columns.parquet": lambda name, table: write_parquet(name, table.T.rename_axis("snp")),
    "x.bed": write_bed,
    "x.raw": write_raw,
    "cross.csv": write_cross,
}


@pytest.mark.parametrize("name", WRITERS)
def test_genotypes_come_back_in_8_bits_but_for_markers_with_gaps(name):
    gapped = X.copy()
    gapped.loc["m41", "snp2"] = np.nan
    for table, wide in ((GENOTYPES, []), (gapped, ["snp2"])):
        WRITERS[name](name, table)
        found = load(name, "predictors")
        pd.testing.assert_frame_equal(found, table, check_dtype=False, check_names=False)
        assert found.select_dtypes(exclude="int8").columns.tolist() == wide
    assert load(name, "predictors", columns=["snp3", "snp1"]).columns.tolist() == ["snp3", "snp1"]
    assert "snp3" not in load(name, "predictors", skipped=["snp3"])


@pytest.mark.parametrize("name", ["columns.txt", "index.parquet", "x.bed", "x.raw"])
def test_samples_are_matched_by_id_across_formats(name):
    WRITERS[name](name, GENOTYPES)
    Y[::-1].T.to_csv("Y.tsv", sep="\t", index_label="gene")
    assert run(f"fit --x {name} --y Y.tsv", *RUN) == 0
    assert_written(short_fit(GENOTYPES.astype(np.int8), Y))


@pytest.mark.parametrize("name", ["x.csv", "index.parquet"])
def test_predictors_that_do_not_fit_8_bits_keep_their_values(name):
    table = pd.concat([X.rename(index=f"{k}{{}}".format) for k in range(20)])
    table.iloc[-1, :3] = 0.25, 300, -128
    WRITERS[name](name, table)
    pd.testing.assert_frame_equal(load(name, "predictors"), table)


def test_npy_is_read_in_place_and_matched_by_position():
    np.save("X.npy", X.to_numpy(np.int8))
    np.save("Y.npy", Y.to_numpy())
    assert not load("X.npy", "predictors").to_numpy().flags.owndata
    assert run("fit --x X.npy --y Y.npy", *RUN) == 0
    assert result("pip").index[0] == "x1"
    np.testing.assert_allclose(result("pip"), short_fit(X.astype(np.int8), Y).pip, atol=1e-6)


def test_parquet_keeps_categories():
    write_parquet("c.parquet", Y.assign(sex=["f", "m"] * 30, batch=[1, 2, 3] * 20))
    table = load("c.parquet", "both", categorical=["batch"])
    assert table["batch"].cat.categories.tolist() == ["1", "2", "3"]
    assert table["sex"].tolist() == ["f", "m"] * 30
    with pytest.raises(ValueError, match=r"'sex' holds .* not numbers"):
        load("c.parquet")


def test_plink_phenotypes_have_their_own_code_for_a_gap():
    fam = "f1 a 0 0 1 0.5\nf2 a 0 0 2 -9\nf2 b 0 0 0 1.5\n"
    table = read(fam, name="study.fam")
    assert table["PHENOTYPE"].fillna(7).to_dict() == {"f1_a": 0.5, "f2_a": 7, "f2_b": 1.5}
    assert read(fam, "both", "study.fam", columns=["SEX"])["SEX"].fillna(7).tolist() == [1, 2, 7]
    with pytest.raises(ValueError, match="PLINK takes 0 for a missing case"):
        read("FID IID case\n1 1 0\n2 2 1\n3 3 2\n", name="cases.txt")


def test_genotype_files_give_their_phenotype_as_a_response():
    write_bed("x.bed", X[:2])
    Path("x.fam").write_text("f m0 0 0 1 0.5\nf m1 0 0 2 1.5\n")
    raw = "FID IID PAT MAT SEX PHENOTYPE rs1_A\nf m0 0 0 1 0.5 2\nf m1 0 0 2 1.5 0\n"
    for table in (load("x.bed"), read(raw, name="x.raw")):
        assert table.to_dict() == {"PHENOTYPE": {"m0": 0.5, "m1": 1.5}}


def test_a_cross_has_phenotypes_partial_genotypes_and_a_map():
    text = "bp,sex,m1,m2\n,,1,X\n,,0,2.5\n1.5,f,A,C\n-,m,H,D\n2.5,f,B,-\n0.5,m,A,A\n"
    assert read(text).fillna(7).to_dict("list") == {"bp": [1.5, 7, 2.5, 0.5]}
    expected = [[0, 4 / 3], [1, 2 / 3], [2, np.nan], [0, 0]]
    np.testing.assert_allclose(read(text, "predictors"), expected)
    assert run("fit --x table.csv --y table.csv --missing-predictors mean", *RUN) == 0
    assert result("markers").to_dict("list") == {"chromosome": ["1", "X"], "position": [0, 2.5]}
    with pytest.raises(ValueError, match="marker 'm1' has the genotype 'Z'"):
        read(text.replace("H", "Z"), "predictors")


@pytest.mark.parametrize("name", ["x.bed", "index.parquet", "x.npy", "x.tsv.gz"])
def test_truncated_files_are_refused(name):
    WRITERS.get(name, np.save)(name, GENOTYPES)
    Path(name).write_bytes(Path(name).read_bytes()[:-20])
    with pytest.raises(ValueError, match=name):
        load(name, "predictors")


def test_a_gzipped_binary_file_is_refused():
    Path("x.npy.gz").write_bytes(gzip.compress(b""))
    with pytest.raises(ValueError, match="only text files may be gzipped"):
        load("x.npy.gz")
