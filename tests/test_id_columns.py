"""Sample ids that were left among the columns are not fitted as data."""

import numpy as np
import polars as pl
import pytest
from wrapper_cases import SHORT, short_fit, study

import bsur

X, Y, X0 = (table.reset_index(drop=True) for table in study())
IDS = np.random.default_rng(0).permutation(60) + 100


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
@pytest.mark.parametrize("argument", ["X", "Y", "covariates"])
def test_a_column_of_ids_is_refused(argument, convert):
    tables = {"X": X, "Y": Y, "covariates": X0}
    tables[argument] = convert(tables[argument].assign(ID=IDS))
    with pytest.raises(ValueError, match=f"'ID' of {argument} looks like sample ids.*set_index"):
        short_fit(*tables.values())


def test_the_other_entry_points_refuse_it_too():
    x = X.assign(sample_id=IDS)
    for call in (
        lambda: bsur.block_l0(x, Y["hdl"]),
        lambda: bsur.treatment_effects(Y["hdl"], X0, x),
        lambda: bsur.treatment_effects(Y["hdl"], X0, X, x[["sample_id"]]),
        lambda: bsur.cross_products(x, Y),
    ):
        with pytest.raises(ValueError, match="looks like sample ids"):
            call()


def test_ordinary_columns_pass():
    x = X.assign(patient=IDS % 2, count=IDS, sample=IDS / 7)
    assert len(short_fit(x, Y, X0.assign(ID=IDS), formula="age").pip) == 11


def test_summary_statistics_have_no_ids():
    x, y = (table - table.mean() for table in (X.assign(ID=IDS), Y))
    assert "ID" in bsur.fit_summary(x.T @ x, x.T @ y, y.T @ y, 60, **SHORT).pip.index
