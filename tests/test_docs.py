"""The examples in the README and the docs run, and the reference pages are complete."""

import inspect
import re
import shlex
from pathlib import Path

import pytest
from wrapper_cases import study

import bsur
from bsur._cli import main

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


COMMANDS = [
    line
    for page in PAGES
    for block in blocks(page, "sh")
    for line in block.splitlines()
    if line.startswith("bsur ")
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run_without_warnings(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {})


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(("X", "Y", "X0"), study(), strict=True):
        table.to_csv(f"{name}.csv")
    Path("edges.csv").write_text("predictor1,response1,predictor2,response2\nsnp1,hdl,snp1,ldl\n")
    assert main(shlex.split(command)[1:]) == 0


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [name for name in targets if not ((ROOT / page).parent / name).exists()] == []


def test_the_api_page_names_everything_public():
    members = [name for name in dir(bsur.Fit) if not name.startswith("_")]
    names = {*bsur.__all__, *inspect.signature(bsur.fit).parameters, *members}
    documented = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", PAGES["docs/api.md"]))))
    assert names - documented == set()
