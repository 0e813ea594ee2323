"""Writes the report: one HTML page that holds its own styles and pictures."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from bsur._atomic import PathLike, replacing
from bsur._optional import require
from bsur._report.overview import overview
from bsur._report.sections import sections

if TYPE_CHECKING:
    from bsur._results import Fit

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>bsur report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: white;
  max-width: 1080px; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 2em; border-bottom: 1px solid #d0d7de; }
nav a { margin-right: 1.2em; color: #1d4e89; }
figure { margin: 2em 0; break-inside: avoid; }
img { max-width: 100%; }
figcaption, footer { color: #57606a; font-size: 14px; }
.rows { max-height: 26.8em; width: fit-content; max-width: 100%; overflow: auto;
  border: 1px solid #d0d7de; margin-bottom: 1.5em; }
.members :is(th, td):last-child { text-align: left; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.7em; text-align: right; white-space: nowrap; }
th { position: sticky; top: 0; background: #e8edf3; }
tbody tr:nth-child(even) { background: #f6f8fa; }
@media print { .rows { max-height: none; } nav { display: none; } }
</style>
</head>
"""


def write_report(fit: "Fit", path: PathLike, markers: pd.DataFrame | None) -> None:
    from bsur import __version__

    require("matplotlib", "plot")
    with replacing(path) as file:
        parts = list(enumerate(sections(fit, markers).items()))
        links = " ".join(f'<a href="#part{i}">{heading}</a>' for i, (heading, _) in parts)
        body = "\n".join(f'<h2 id="part{i}">{heading}</h2>{html}' for i, (heading, html) in parts)
        page = (
            f"{_HEAD}<body>\n<h1>bsur report</h1>\n{overview(fit._posterior)}\n<nav>{links}</nav>\n"
            f"{body}\n<footer>Made by bsur {__version__}.</footer>\n</body>\n</html>\n"
        )
        file.write(page.encode(errors="backslashreplace"))


def require_page_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise ValueError(f"the report is an HTML page: end {path} in .html")
