"""The findings of a fit as titled tables, in plain text or in HTML where names stay text."""

from html import escape
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from bsur._findings.graph import edges
from bsur._wording import counted

if TYPE_CHECKING:
    from bsur._results import Fit

FDR = 0.05
EDGE_THRESHOLD = 0.5
_MEMBERS = 4
_FORMATS = {
    **dict.fromkeys(
        ("pip", "prob", "purity", "partial_corr", "fdr", "rhat", "prob_several"), "{:.3f}".format
    ),
    "ess": "{:,.0f}".format,
    "position": "{:.12g}".format,
}


class Table(NamedTuple):
    title: str
    rows: pd.DataFrame

    def text(self, most: int) -> str:
        """The title and at most so many rows."""
        if self.rows.empty:
            return self.title
        body = self.rows.head(most).to_string(
            index=False, formatters=_FORMATS, float_format="{:.3g}".format
        )
        return f"{self.title}{self._cut(most)}:\n{body}"

    def html(self, most: int) -> str:
        title = f"<p><strong>{escape(self.title)}</strong>{self._cut(most)}</p>"
        if self.rows.empty:
            return title
        body = self.rows.head(most).to_html(
            index=False, border=0, na_rep="", formatters=_FORMATS, float_format=_number
        )
        kind = "rows members" if "members" in self.rows else "rows"
        return f'{title}<div class="{kind}">{body}</div>'

    def without(self, column: str) -> "Table":
        return Table(self.title, self.rows.drop(columns=column))

    def _cut(self, most: int) -> str:
        return f" (the first {most:,})" if len(self.rows) > most else ""


def signals(fit: "Fit", places: pd.DataFrame | None = None, fdr: float = FDR) -> Table:
    rows = fit.signals(fdr)
    strength = (rows["mean_if_in"] / rows["sd_if_in"]).abs()
    rows = rows.loc[strength.sort_values(ascending=False, kind="stable").index].drop(columns="fdr")
    rows["members"] = [
        ", ".join(map(str, members[:_MEMBERS])) + (", …" if len(members) > _MEMBERS else "")
        for members in rows["members"]
    ]
    title = f"{counted(len(rows), 'signal')} at a false discovery rate of {fdr:g}"
    return Table(title, _placed(rows, places))


def hotspots(fit: "Fit", places: pd.DataFrame | None = None, last: str = "prob_several") -> Table:
    """`last` names a fourth column, where the fit's prior has it."""
    rows = fit.hotspots().filter(["predictor", "expected_responses", "likely_responses", last])
    rows = rows[rows["likely_responses"] > 1]
    return Table(f"{counted(len(rows), 'predictor')} with several responses", _placed(rows, places))


def residual_edges(fit: "Fit") -> Table:
    rows = edges(fit._posterior, EDGE_THRESHOLD)
    title = f"{counted(len(rows), 'residual edge')} with a probability above {EDGE_THRESHOLD:g}"
    return Table(title, rows)


def coefficients(fit: "Fit") -> Table:
    rows = fit.coef_table(kind=["intercept", "covariate"])
    title = f"{counted(len(rows), 'coefficient')} of intercepts and covariates, with 95% intervals"
    return Table(title, rows[["term", "response", "mean", "sd", "lower", "upper"]])


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


def _placed(rows: pd.DataFrame, places: pd.DataFrame | None) -> pd.DataFrame:
    if places is None:
        return rows
    at = places.iloc[places.index.get_indexer(pd.Index(rows["predictor"]))].set_axis(rows.index)
    return pd.concat([rows.iloc[:, :1], at, rows.iloc[:, 1:]], axis=1)
